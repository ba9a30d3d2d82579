package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;
import java.util.concurrent.CyclicBarrier;

/** Each thread takes a second connection inside its transaction, on as many slots as threads. */
public final class Nested {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = Database.open(stage, 3, 120_000);
    CyclicBarrier allHaveOne = new CyclicBarrier(3);
    stage.spawn(3, () -> order(source, allHaveOne));
    stage.checkpoint();
  }

  private static void order(HikariDataSource source, CyclicBarrier allHaveOne) throws Exception {
    try (Connection order = source.getConnection()) { // site
      Database.execute(order, "SELECT 1");
      allHaveOne.await();
      source.getConnection().close();
    }
  }
}
