package leasewatch.pool;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Stacks of leases that have ended, on their way to the ticker. Past a few dozen a tick, the newest win. */
final class Samples {
  private static final AtomicReferenceArray<Samples> WAITING = new AtomicReferenceArray<>(32);
  private static final AtomicInteger OFFERED = new AtomicInteger();
  private static volatile boolean anyWaiting;

  private final int route;
  private final long receipt;
  private final Throwable trace;

  private Samples(int route, long receipt, Throwable trace) {
    this.route = route;
    this.receipt = receipt;
    this.trace = trace;
  }

  static void offer(int route, long receipt, Throwable trace) {
    if (trace == null) return;
    WAITING.set(OFFERED.getAndIncrement() & WAITING.length() - 1, new Samples(route, receipt, trace));
    anyWaiting = true;
  }

  /** Those that do not fit before the deadline are dropped. */
  static void record(long deadlineNs) {
    if (!anyWaiting) return;
    anyWaiting = false;
    for (int i = 0; i < WAITING.length(); i++) {
      Samples sample = WAITING.get(i) == null ? null : WAITING.getAndSet(i, null);
      if (sample == null || System.nanoTime() - deadlineNs > 0) continue;
      Recorder.sample(sample.route, sample.receipt, Stacks.store(sample.trace));
    }
  }
}
