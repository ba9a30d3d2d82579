package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;
import java.util.concurrent.CyclicBarrier;

/** Each thread takes a second lease while it has one, on as many slots as threads. */
public final class Nested {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 120_000);
    CyclicBarrier allHaveOne = new CyclicBarrier(3);
    stage.spawn(3, () -> order(stage, pool, allHaveOne));
    if (stage.fixed) stage.join();
    stage.checkpoint();
  }

  private static void order(Stage stage, Pool pool, CyclicBarrier allHaveOne) throws Exception {
    try (Lease order = pool.take()) { // site
      order.use(0);
      allHaveOne.await();
      if (!stage.fixed) pool.call(0);
    }
    if (stage.fixed) pool.call(0);
  }
}
