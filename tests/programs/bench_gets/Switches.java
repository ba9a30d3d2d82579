package com.shop;

import driver.Stage;

/** Prints what it costs a virtual thread to leave its carrier and come back. */
public final class Switches {
  private static final int SWITCHES = 1_000_000;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    long[] leastNs = {Long.MAX_VALUE};
    stage.spawn(1, () -> {
      for (int round = 0; round < 6; round++) {
        long start = System.nanoTime();
        for (int i = 0; i < SWITCHES; i++) Thread.yield();
        leastNs[0] = Math.min(leastNs[0], System.nanoTime() - start);
      }
    });
    stage.join();
    System.out.printf("{\"ns\": %d}%n", leastNs[0] / SWITCHES);
  }
}
