package com.shop;

import driver.Pool;
import driver.Pools;
import driver.Stage;

/** A short burst of callers meets a pool that is too small for it. */
public final class Bursts {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 2, 1000);
    for (int i = 0; i < 10; i++) query(pool);
    stage.spawn(30, () -> query(pool));
    stage.join();
    stage.checkpoint();
  }

  private static void query(Pool pool) throws Exception {
    pool.call(100); // site
  }
}
