package leasewatch.pool;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Gives one pool's lost slots back, on threads that nothing waits long for: a pool's lock or a rollback can hang. */
final class Discards implements Runnable {
  private static final int THREADS_PER_POOL = 4;
  private static final long PATIENCE_S = 5;

  private final Queue<Lease> left = new ConcurrentLinkedQueue<>();
  private final BlockingQueue<String> results;

  private Discards(BlockingQueue<String> results) {
    this.results = results;
  }

  /** What became of each: "reclaimed", "unsupported", "failed" or "stuck". */
  static List<String> of(List<Lease> lost) throws InterruptedException {
    BlockingQueue<String> results = new LinkedBlockingQueue<>();
    Map<Pool, Discards> byPool = new IdentityHashMap<>();
    for (Lease lease : lost) {
      if (!byPool.containsKey(lease.route.pool)) byPool.put(lease.route.pool, new Discards(results));
      byPool.get(lease.route.pool).left.add(lease);
    }
    List<String> ended = new ArrayList<>();
    try {
      for (Discards pool : byPool.values()) pool.start();
      for (String result;
          ended.size() < lost.size() && (result = results.poll(PATIENCE_S, TimeUnit.SECONDS)) != null;) {
        ended.add(result);
      }
    } finally {
      for (Discards pool : byPool.values()) pool.left.clear();
    }
    while (ended.size() < lost.size()) ended.add("stuck");
    return ended;
  }

  private void start() {
    for (int i = Math.min(left.size(), THREADS_PER_POOL); i > 0; i--) {
      Thread thread = new Thread(this, "leasewatch-reclaim");
      thread.setDaemon(true);
      thread.start();
    }
  }

  @Override
  public void run() {
    for (Lease lease; (lease = left.poll()) != null;) results.add(discard(lease));
  }

  private static String discard(Lease lease) {
    Pool pool = lease.route.pool;
    lease.reclaiming = true;
    try {
      if (!pool.client.discard(pool.get(), lease.connection.get())) return "unsupported";
      lease.takenBack(Recorder.RECLAIMED);
      return "reclaimed";
    } catch (Throwable refused) {
      return "failed";
    } finally {
      lease.reclaiming = false;
    }
  }
}
