package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.sql.Connection;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** Five threads sit on a pool's five connections until the checkpoint is over, and three more wait. */
public final class Naps {
  private static final HikariDataSource SOURCE = new HikariDataSource();
  private static final ThreadLocal<Map<String, Connection>> TRANSACTION = new ThreadLocal<>();
  private static final CountDownLatch OVER = new CountDownLatch(1);

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    SOURCE.setJdbcUrl("jdbc:h2:mem:shop");
    SOURCE.setMaximumPoolSize(5);
    SOURCE.setConnectionTimeout(200_000);
    SOURCE.getConnection().close();
    stage.observe(Naps::counts, thrown -> false);
    if (stage.is("relay")) {
      stage.spawn(9, Naps::holdBrieflyAgainAndAgain);
      while (counts()[1] < 4) Thread.sleep(10);
      stage.checkpoint();
      OVER.countDown();
      return;
    }
    stage.spawn(5, stage.is("bound") ? Naps::holdInThreadLocal : Naps::holdInVariable);
    while (counts()[0] < 5) Thread.sleep(10);
    stage.spawn(3, () -> SOURCE.getConnection().close()); // waits
    while (counts()[1] < 3) Thread.sleep(10);
    stage.checkpoint();
    OVER.countDown();
    stage.join();
    stage.checkpoint();
  }

  private static int[] counts() {
    return new int[] {SOURCE.getHikariPoolMXBean().getActiveConnections(),
        SOURCE.getHikariPoolMXBean().getThreadsAwaitingConnection(), 0};
  }

  private static void holdInVariable() throws Exception {
    Connection connection = SOURCE.getConnection();
    nap();
    connection.close();
  }

  private static void holdInThreadLocal() throws Exception {
    TRANSACTION.set(Collections.singletonMap("orders", SOURCE.getConnection()));
    nap();
    TRANSACTION.get().get("orders").close();
  }

  private static void holdBrieflyAgainAndAgain() throws Exception {
    while (OVER.getCount() != 0) {
      Connection connection = SOURCE.getConnection();
      Thread.sleep(400); // briefly
      connection.close();
    }
  }

  private static void nap() throws InterruptedException {
    OVER.await(); // busy
  }
}
