package com.shop;

import driver.Pool;
import driver.Pools;
import driver.Stage;
import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * For each number on its input, makes calls flat out for that many milliseconds. It talks as Gets does, with no p99.
 */
public final class Calls {
  public static void main(String[] args) throws Exception {
    Pool pool = Pools.open(new Stage(args), 4, 0);
    System.out.println("{}");
    BufferedReader rounds = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = rounds.readLine()) != null;) {
      int calls = 0;
      for (long end = System.nanoTime() + Long.parseLong(line) * 1_000_000; calls == 0 || System.nanoTime() < end;) {
        pool.call(0);
        calls++;
      }
      System.out.printf("{\"gets\": %d}%n", calls);
      rounds.readLine();
      System.out.println("{\"p99_ns\": 0}");
    }
    System.exit(0);
  }
}
