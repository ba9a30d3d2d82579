package com.shop;

import driver.Pool;
import driver.Pools;
import driver.Stage;

/** Steady callers, whose peer becomes slow after the first checkpoint and is quick again after the second. */
public final class Slowdown {
  private static volatile int answerMs = 5;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 20_000);
    for (int i = 0; i < 40; i++) query(pool);
    stage.checkpoint();
    answerMs = stage.number("slow", 1200);
    stage.repeat(stage.number("callers", 6), 300, () -> query(pool));
    stage.checkpoint();
    answerMs = 5;
    stage.checkpoint();
    stage.join();
  }

  private static void query(Pool pool) throws Exception {
    pool.call(answerMs); // site
  }
}
