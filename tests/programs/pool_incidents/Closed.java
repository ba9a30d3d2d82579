package com.shop;

import driver.Pool;
import driver.Pools;
import driver.Stage;

/** The pool is closed, and still used. */
public final class Closed {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 20_000);
    pool.close(); // site
    stage.attempt(() -> pool.call(0));
    stage.observe(() -> new int[3], thrown -> false);
    stage.checkpoint();
  }
}
