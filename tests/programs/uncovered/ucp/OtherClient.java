package com.shop;

import driver.Stage;
import oracle.ucp.jdbc.PoolDataSource;
import oracle.ucp.jdbc.PoolDataSourceFactory;

/** Takes one connection from Oracle's UCP, on H2. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    PoolDataSource source = PoolDataSourceFactory.getPoolDataSource();
    source.setConnectionFactoryClassName("org.h2.jdbcx.JdbcDataSource");
    source.setURL("jdbc:h2:mem:shop");
    source.getConnection().close();
    stage.checkpoint();
    System.exit(0);
  }
}
