package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;
import java.util.concurrent.CountDownLatch;

/** A long query, a busy transaction and one that waits for something else. The pool may close under them. */
public final class Healthy {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, 3, 1000);
    CountDownLatch holding = new CountDownLatch(3);
    for (String sql : new String[] {"SELECT pg_sleep(200)", "SELECT 1", ""}) {
      stage.spawn(1, () -> work(stage, source, sql, holding));
    }
    holding.await();
    stage.checkpoint();
    if (stage.is("close")) {
      source.close();
      stage.checkpoint();
    }
  }

  private static void work(Stage stage, HikariDataSource source, String sql, CountDownLatch holding) throws Exception {
    try (Connection connection = source.getConnection()) {
      connection.setAutoCommit(false);
      holding.countDown();
      while (!source.isClosed()) {
        if (!sql.isEmpty()) Database.execute(connection, sql);
        Thread.sleep(100);
      }
    }
  }
}
