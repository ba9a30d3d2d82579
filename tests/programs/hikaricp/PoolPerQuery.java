package com.shop;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;

/** A pool is built for each query. */
public final class PoolPerQuery {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    for (int i = 1; i <= 60; i++) {
      HikariConfig config = new HikariConfig();
      config.setJdbcUrl("jdbc:h2:mem:shop");
      config.setMaximumPoolSize(1);
      try (HikariDataSource source = new HikariDataSource(config)) { // site
        source.getConnection().close();
      }
    }
    stage.checkpoint();
  }
}
