package leasewatch.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** `leasewatch prove` and `leasewatch reclaim`. It runs on the JVM's attach thread, and never on the ticker. */
final class Cure {
  /** The tick under way may have missed the collection, and the next may miss a straggler. */
  private static final int FEWEST_TICKS = 3;
  /** To find a busy pool's books unlocked. */
  private static final int MOST_FURTHER_TICKS = 16;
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
    boolean ticking = Examiner.awaitTicks(FEWEST_TICKS);
    for (int i = 0; i < MOST_FURTHER_TICKS && ticking && anyUnconfirmed(); i++) ticking = Examiner.awaitTicks(1);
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
    // So that the report which follows shows the callers served.
    Examiner.awaitTicks(FEWEST_TICKS);
  }
}
