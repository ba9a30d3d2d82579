package com.shop;

import driver.Stage;
import java.sql.Connection;
import java.util.concurrent.CountDownLatch;

/** One transaction of the pool keeps a row's lock, and every other holder waits for that. */
public final class RowLock {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Tally.open(stage, 4);
    for (int i = 0; i < 40; i++) count();
    CountDownLatch locked = new CountDownLatch(1);
    CountDownLatch done = new CountDownLatch(1);
    stage.spawn(1, () -> {
      try (Connection connection = Tally.source.getConnection()) { // locker
        connection.setAutoCommit(false);
        Tally.execute(connection, "UPDATE tally SET n = 0");
        locked.countDown();
        done.await();
        connection.commit();
      }
    });
    locked.await();
    stage.repeat(5, 100, RowLock::count);
    stage.checkpoint();
    done.countDown();
    stage.checkpoint();
    stage.join();
  }

  private static void count() throws Exception {
    try (Connection connection = Tally.source.getConnection()) { // site
      Tally.execute(connection, "UPDATE tally SET n = n + 1");
    }
  }
}
