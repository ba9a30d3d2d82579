package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;

/** A short burst of callers meets a pool that is too small for it. */
public final class Bursts {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, stage.number("limit", 2), 1000);
    for (int i = 0; i < 10; i++) query(source);
    stage.spawn(30, () -> query(source));
    stage.join();
    stage.checkpoint();
  }

  private static void query(HikariDataSource source) throws Exception {
    try (Connection connection = source.getConnection()) { // site
      Database.execute(connection, "SELECT pg_sleep(0.1)");
    }
  }
}
