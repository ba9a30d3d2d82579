package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * After the first checkpoint, takes leases at a steady pace. After a calm time it loses some, which nothing sets apart
 * from the others. It counts the leases that it took in the time given for that.
 */
public final class LeaksAtPace {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    int leaks = stage.number("leaks", 0);
    int pace = stage.number("pace", 0);
    int calm = pace * stage.number("calmMs", 0) / 1000;
    int all = calm + pace * stage.number("leakingMs", 0) / 1000;
    // Evenly spaced leaks would fall in step with the refills of the stack budget.
    Set<Integer> lost = new Random().ints(calm, all).distinct().limit(leaks).boxed().collect(Collectors.toSet());
    Pool pool = Pools.open(stage, leaks + 2, 0);
    // A lease that had to queue would be sure of a stack.
    while (pool.stats()[2] < leaks + 2) Thread.sleep(10);
    stage.checkpoint();

    Depth.descend(stage.number("depth", 0), () -> {
      long start = System.nanoTime();
      long from = start + stage.number("calmMs", 0) * 1_000_000L;
      long until = from + stage.number("leakingMs", 0) * 1_000_000L;
      for (int index = 0; index < all; index++) {
        LockSupport.parkNanos(start + index * 1_000_000_000L / pace - System.nanoTime());
        use(pool, lost.contains(index));
        long now = System.nanoTime();
        if (now >= from && now < until) stage.countLease();
      }
    });
    stage.checkpoint();
  }

  private static void use(Pool pool, boolean lose) throws Exception {
    Lease lease = pool.take(); // site
    if (!lose) lease.close();
  }
}
