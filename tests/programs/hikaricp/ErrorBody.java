package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;

/** A statement fails, and the exception skips the close. */
public final class ErrorBody {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, 3, 1000);
    for (int i = 0; i < 19; i++) query(stage, source, "SELECT 1");
    for (int i = 0; i < 3; i++) stage.attempt(() -> query(stage, source, "SELECT * FROM missing"));
    stage.spawn(3, () -> query(stage, source, "SELECT 1"));
    stage.join();
    stage.checkpoint();
    if (stage.is("close")) source.close();
  }

  private static void query(Stage stage, HikariDataSource source, String sql) throws Exception {
    Connection connection = source.getConnection(); // site
    try {
      Database.execute(connection, sql);
      connection.close();
    } finally {
      if (stage.fixed) connection.close();
    }
  }
}
