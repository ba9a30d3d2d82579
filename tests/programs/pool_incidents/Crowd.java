package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * 64 threads on 4 slots. First they all queue behind held leases, and half are interrupted. Then they race for the
 * slots while interrupts strike at random. With a short "wait", those that queue time out instead.
 */
public final class Crowd {
  private static final int THREADS = 64;
  private static final int SLOTS = 4;
  private static final int RACES = 15;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, SLOTS, 120_000);
    List<Lease> held = new ArrayList<>();
    while (held.size() < SLOTS) stage.attempt(() -> held.add(take(stage, pool)));
    List<Thread> queued = start(stage, () -> take(stage, pool).close());
    if (stage.option("wait").isEmpty()) {
      Pools.await(pool, SLOTS, THREADS);
      for (Thread thread : queued.subList(0, THREADS / 2)) thread.interrupt();
      for (Thread thread : queued.subList(0, THREADS / 2)) thread.join();
    } else {
      stage.join();
    }
    stage.checkpoint();

    for (Lease lease : held) {
      if (stage.is("streams")) {
        // Unread streams fill their connection's window, so none can be drained before the others.
        stage.spawn(1, lease::close);
      } else {
        lease.close();
      }
    }
    stage.join();
    List<Thread> racing = start(stage, () -> {
      for (int i = 0; i < stage.number("races", RACES); i++) stage.attempt(() -> race(stage, pool));
    });
    Random random = new Random(1);
    for (int i = 0; i < 200; i++) {
      racing.get(random.nextInt(THREADS)).interrupt();
      Thread.sleep(2);
    }
    stage.join();
    stage.checkpoint();
  }

  private static List<Thread> start(Stage stage, Stage.Task task) throws InterruptedException {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    stage.spawn(THREADS, () -> {
      threads.add(Thread.currentThread());
      task.run();
    });
    while (threads.size() < THREADS) Thread.sleep(1);
    return threads;
  }

  private static Lease take(Stage stage, Pool pool) throws Exception {
    Lease lease = pool.take();
    stage.countLease();
    return lease;
  }

  private static void race(Stage stage, Pool pool) throws Exception {
    Thread.interrupted();
    Lease lease = take(stage, pool);
    try {
      Thread.sleep(3);
    } finally {
      Thread.interrupted();
      lease.close();
    }
  }
}
