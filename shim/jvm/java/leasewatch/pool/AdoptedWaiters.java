package leasewatch.pool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Stands in for one pool's callers that began to wait before an attach. */
final class AdoptedWaiters {
  final List<Lease> leases = new ArrayList<>();
  private final Pool pool;

  AdoptedWaiters(Pool pool) {
    this.pool = pool;
  }

  /** Keeps one adopted waiter for each queued caller that the hooks do not know of. False if that cannot be read. */
  boolean match(Object manager) throws Exception {
    List<Object> keys;
    try {
      keys = pool.client.waitingRoutes(manager);
    } catch (RuntimeException changing) {
      return false;
    }
    if (keys == null) return false;
    // The pool's count less ours, by route.
    Map<Integer, Integer> missing = new HashMap<>();
    Map<Integer, Route> routes = new HashMap<>();
    for (Object key : keys) {
      Route route = pool.route(manager, key);
      routes.put(route.id, route);
      add(missing, route, 1);
    }
    for (Lease lease : Lease.all()) {
      if (lease.route.pool == pool && lease.connection == null) add(missing, lease.route, -1);
    }

    dropSurplus(missing, false);
    dropSurplus(missing, true);
    for (Route route : routes.values()) {
      while (add(missing, route, -1) >= 0) {
        Lease waiter = Lease.adopted(route);
        if (waiter != null) leases.add(waiter);
      }
    }
    return true;
  }

  private void dropSurplus(Map<Integer, Integer> missing, boolean evenIfWaiting) {
    for (int i = leases.size() - 1; i >= 0; i--) {
      Route route = leases.get(i).route;
      if (add(missing, route, 0) >= 0 || !evenIfWaiting && WaiterSearch.stillWaits(leases.get(i))) continue;
      leases.remove(i).gaveUp(false);
      add(missing, route, 1);
    }
  }

  private static int add(Map<Integer, Integer> counts, Route route, int amount) {
    int count = counts.getOrDefault(route.id, 0) + amount;
    counts.put(route.id, count);
    return count;
  }
}
