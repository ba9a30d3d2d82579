package com.shop;

import driver.Pool;
import driver.Pools;
import driver.Stage;

/** Long calls fill the pool that short ones share. */
public final class LongQueries {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 2, 1000);
    stage.spawn(2, () -> report(pool));
    stage.checkpoint();
    stage.repeat(1, 100, () -> pool.call(0));
    stage.checkpoint();
  }

  private static void report(Pool pool) throws Exception {
    pool.call(200_000); // site
  }
}
