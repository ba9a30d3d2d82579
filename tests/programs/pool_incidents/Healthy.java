package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;
import java.util.concurrent.CountDownLatch;

/** A long call, a lease in steady use, and one that waits for something else. The pool may close under them. */
public final class Healthy {
  private static volatile boolean closed;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 20_000);
    CountDownLatch holding = new CountDownLatch(3);
    for (int useMs : new int[] {200_000, 0, -1}) stage.spawn(1, () -> work(pool, useMs, holding));
    holding.await();
    stage.checkpoint();
    if (stage.is("close")) {
      pool.close();
      closed = true;
      stage.checkpoint();
    }
  }

  private static void work(Pool pool, int useMs, CountDownLatch holding) throws Exception {
    try (Lease lease = pool.take()) {
      holding.countDown();
      while (!closed) {
        if (useMs >= 0) lease.use(useMs);
        Thread.sleep(100);
      }
    }
  }
}
