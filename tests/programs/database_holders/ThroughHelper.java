package com.shop;

import driver.Stage;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CyclicBarrier;

/** Both connections come from one helper, so no frame that took the first is still running. */
public final class ThroughHelper {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Tally.open(stage, 3);
    CyclicBarrier allHaveOne = new CyclicBarrier(3);
    stage.spawn(3, () -> {
      try (Connection order = open()) {
        allHaveOne.await();
        Tally.execute(order, "SELECT n FROM tally");
        open().close();
      }
    });
    stage.checkpoint();
  }

  private static Connection open() throws SQLException {
    return Tally.source.getConnection(); // site
  }
}
