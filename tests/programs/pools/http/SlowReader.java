package com.shop;

import driver.Lease;
import driver.Pools;
import driver.Stage;

/** A body that has long since arrived is read a byte at a time, so its socket shows no progress. */
public final class SlowReader {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Lease response = Pools.open(stage, 1, 0).take();
    stage.repeat(1, 50, () -> response.use(0));
    stage.checkpoint();
    stage.join();
    response.close();
  }
}
