package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;

/** After the first checkpoint, every slot is held by a thread that sleeps on a deep stack, and more threads queue. */
public final class Starves {
  private static final int WAITERS = 20;
  private static final int FOR_GOOD_MS = 600_000;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    int holders = stage.number("limit", 0);
    Pool pool = Pools.open(stage, holders, FOR_GOOD_MS);
    stage.checkpoint();
    stage.spawn(holders + WAITERS, () -> Depth.descend(stage.number("depth", 0), () -> {
      Lease lease = pool.take();
      Thread.sleep(FOR_GOOD_MS);
      lease.close();
    }));
    Pools.await(pool, holders, WAITERS);
    stage.checkpoint();
  }
}
