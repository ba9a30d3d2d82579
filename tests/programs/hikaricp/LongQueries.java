package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;

/** Long queries fill the pool that short ones share. */
public final class LongQueries {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, 2, 1000);
    stage.spawn(2, () -> report(source));
    stage.checkpoint();
    stage.repeat(1, 100, () -> source.getConnection().close());
    stage.checkpoint();
  }

  private static void report(HikariDataSource source) throws Exception {
    try (Connection connection = source.getConnection()) { // site
      Database.execute(connection, "SELECT pg_sleep(200)");
    }
  }
}
