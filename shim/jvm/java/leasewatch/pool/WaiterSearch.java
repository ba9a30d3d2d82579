package leasewatch.pool;

import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import leasewatch.weave.Recipe;

/** Finds the threads that were waiting for a lease before an attach, by their stacks. */
final class WaiterSearch {
  private WaiterSearch() {}

  /** A stack shows the pool's class, and not the pool or the route, so all these waiters must be on one route. */
  static void nameWaiters(List<Lease> waiters, List<Thread> threads) {
    Route route = waiters.get(0).route;
    for (Lease waiter : waiters) {
      if (waiter.route.id != route.id) return;
    }
    Set<Long> known = new HashSet<>();
    for (Lease lease : Lease.all()) {
      if (lease.connection == null && lease.holder != null) known.add(lease.holder.id);
    }
    Iterator<Lease> unnamed = waiters.iterator();
    for (Thread thread : threads) {
      if (!unnamed.hasNext() || known.contains(thread.getId())) continue;
      StackTraceElement[] frames = stackIfWaiting(thread, route.pool);
      if (frames != null) unnamed.next().waitsOn(thread, frames);
    }
  }

  /** False if its thread is not known. */
  static boolean stillWaits(Lease waiter) {
    Thread thread = waiter.holder == null ? null : waiter.holder.get();
    return thread != null && stackIfWaiting(thread, waiter.route.pool) != null;
  }

  private static StackTraceElement[] stackIfWaiting(Thread thread, Pool pool) {
    Thread.State state = thread.getState();
    if (state != Thread.State.WAITING && state != Thread.State.TIMED_WAITING) return null;
    StackTraceElement[] frames = thread.getStackTrace();
    for (StackTraceElement frame : frames) {
      for (Recipe recipe : Adapters.recipesOf(pool.client)) {
        if (recipe.blocksIn(frame)) return frames;
      }
    }
    return null;
  }
}
