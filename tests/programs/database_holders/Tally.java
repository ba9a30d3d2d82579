package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/** A pool on the database that the option "jdbc" names, and a table with one row. */
final class Tally {
  static HikariDataSource source;

  private Tally() {}

  static void open(Stage stage, int size) throws SQLException {
    source = new HikariDataSource();
    source.setJdbcUrl(stage.option("jdbc"));
    source.setMaximumPoolSize(size);
    source.setConnectionTimeout(20_000);
    try (Connection connection = source.getConnection()) {
      execute(connection, "CREATE TABLE tally (n int)");
      execute(connection, "INSERT INTO tally VALUES (0)");
    }
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql); // statement
    }
  }
}
