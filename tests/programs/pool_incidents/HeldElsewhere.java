package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;

/** Callers keep their lease while they wait for something that has nothing to do with it. */
public final class HeldElsewhere {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 20_000);
    stage.repeat(6, 0, () -> order(stage, pool));
    stage.checkpoint();
    stage.join();
  }

  private static void order(Stage stage, Pool pool) throws Exception {
    try (Lease lease = pool.take()) { // site
      lease.use(0);
      if (!stage.fixed) Thread.sleep(1200); // busy
    }
    if (stage.fixed) Thread.sleep(1200);
  }
}
