package leasewatch.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** `leasewatch prove` and `leasewatch reclaim`. It runs on the JVM's attach thread, and never on the ticker. */
final class Cure {
  /** The tick under way may have missed the collection, and the next may miss a straggler. */
  private static final int FEWEST_TICKS = 3;
  private static final long LONGEST_SETTLING_NS = 5_000_000_000L;
  private static final long POLL_MS = 20;
  private static List<Object> pinned;

  private final Map<String, Integer> counts = new TreeMap<>();

  private Cure() {}

  /** Lines of "name number". */
  static byte[] run(boolean reclaim) throws Exception {
    Cure cure = new Cure();
    pinned = ForcedCollection.managersInDoubt();
    try {
      List<Lease> lost = cure.prove();
      if (reclaim) cure.reclaim(lost);
    } finally {
      pinned = null;
    }
    StringBuilder answer = new StringBuilder();
    for (Map.Entry<String, Integer> count : cure.counts.entrySet()) {
      answer.append(count.getKey()).append(' ').append(count.getValue()).append('\n');
    }
    return Stacks.utf8(answer.toString());
  }

  private void count(String name, int amount) {
    counts.put(name, counts.getOrDefault(name, 0) + amount);
  }

  private List<Lease> prove() throws InterruptedException {
    boolean collected = ForcedCollection.run();
    count("collected", collected ? 1 : 0);
    long deadline = System.nanoTime() + LONGEST_SETTLING_NS;
    for (int start = Examiner.ticks; System.nanoTime() - deadline < 0; Thread.sleep(POLL_MS)) {
      if (Examiner.ticks - start >= FEWEST_TICKS && !anyUnconfirmed()) break;
    }
    List<Lease> lost = new ArrayList<>();
    for (Lease lease : Lease.all()) {
      if (lease.connection == null || lease.takenBack != 0 || lease.route.pool.dropped) continue;
      if (lease.proven) lost.add(lease);
      count(lease.proven ? "proven" : whyUnproven(lease, collected), 1);
    }
    return lost;
  }

  private static boolean anyUnconfirmed() {
    for (Lease lease : Lease.all()) {
      if (lease.handleCollected && !lease.settled) return true;
    }
    return false;
  }

  private static String whyUnproven(Lease lease, boolean collected) {
    if (lease.handleCollected) return "unconfirmed";
    if (lease.watch == null) return "unprovable";
    return collected ? "reachable" : "uncollected";
  }

  private void reclaim(List<Lease> lost) throws Exception {
    List<Lease> chosen = new ArrayList<>();
    for (Lease lease : lost) {
      if (lease.route.pool.closed) {
        count("closed", 1);
      } else if (lease.reclaiming) {
        count("stuck", 1);
      } else if (lease.connection.isInUse()) {
        count("in_use", 1);
      } else {
        chosen.add(lease);
      }
    }
    for (String result : Discards.of(chosen)) count(result, 1);
  }
}
