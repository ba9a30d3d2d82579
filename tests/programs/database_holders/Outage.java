package com.shop;

import driver.Stage;

/** A pool with no connections meets callers, after the test has done something to the database. */
public final class Outage {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Tally.open(stage, 10);
    while (Tally.source.getHikariPoolMXBean().getIdleConnections() < 10) Thread.sleep(10);
    stage.checkpoint();
    Tally.source.getHikariPoolMXBean().softEvictConnections();
    stage.repeat(12, 200, () -> Tally.source.getConnection().close());
    stage.checkpoint();
    stage.join();
  }
}
