package com.shop;

import driver.Stage;

/** Makes one request through a HikariCP whose pool has another shape. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    com.zaxxer.hikari.HikariConfig config = new com.zaxxer.hikari.HikariConfig();
    config.setJdbcUrl("jdbc:h2:mem:");
    new com.zaxxer.hikari.HikariDataSource(config).getConnection().close();
    stage.checkpoint();
    System.exit(0);
  }
}
