package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;

/** Connections leave the pool without being recycled, and then the pool is closed and still used. */
public final class Retired {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, 4, 20_000);
    for (int i = 0; i < 3; i++) source.evictConnection(source.getConnection());
    source.getConnection().close();
    stage.checkpoint();
    source.close(); // site
    stage.attempt(source::getConnection);
    stage.checkpoint();
  }
}
