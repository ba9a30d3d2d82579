package leasewatch.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.ConcurrentModificationException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The ticker's look at the pools themselves: their limits, their idle connections, and slots that they have lost. */
final class PoolAudit {
  /** Far longer than any gap between a pool's own books and the hooks. */
  private static final int TICKS_BEFORE_LOST = 12;

  /** A look that overlaps a grant or a release can miss a lost slot, so the last must come well after them. */
  private static final int LOOKS_AFTER_CALLERS = 4;

  private static final int LIMITS_PER_TICK = 256;
  /** Well over what the table holds, so most of them share its record for the rest. */
  private static final int MOST_ROUTES = 16384;

  private PoolAudit() {}

  static void examinePools() throws Exception {
    for (Pool pool : Pool.OPEN) {
      if (pool.busy) {
        pool.busy = false;
        pool.looksLeft = LOOKS_AFTER_CALLERS;
      }
      Object manager = pool.looksLeft > 0 && !pool.closed ? pool.get() : null;
      if (manager != null) {
        pool.looksLeft--;
        examineRoutes(pool, manager);
        if (findIdle(pool, manager) | findStrays(pool, manager)) pool.looksLeft = Math.max(pool.looksLeft, 1);
      }
      pool.held = 0;
    }

    Connection.ALL.removeCollected();
    for (Connection connection : Connection.ALL.values()) {
      Pool pool = connection.route.pool;
      if (connection.slot != 0 || pool.closed || pool.dropped) continue;
      if (connection.strayTicks >= TICKS_BEFORE_LOST) {
        Recorder.lostByLibrary(connection.route.id);
      } else if (connection.isOpen()) {
        Recorder.idleConnection(connection.route.id, connection.cookie());
      }
    }
  }

  /** A client may keep its keys for ever. A route that is dropped here is made again at its next lease. */
  private static void examineRoutes(Pool pool, Object manager) throws Exception {
    pool.routes.removeCollected();
    List<Route> routes = pool.routes.values();
    int period = routes.size() / LIMITS_PER_TICK + 1;
    int turn = pool.looks++;
    for (Route route : routes) {
      if (routes.size() > MOST_ROUTES || !Recorder.isCurrent(route.id)) {
        pool.routes.remove(route);
      } else if (turn++ % period == 0) {
        route.readLimits(manager);
      }
    }
  }

  /** True if the pool opens connections by itself, and so needs a look even when it has no callers. */
  private static boolean findIdle(Pool pool, Object manager) throws Exception {
    Collection<?> idle = pool.client.idleEntries(manager);
    if (idle == null) return false;
    for (Object entry : idle) Connection.of(entry, pool.route(manager, pool.client.routeOf(entry)));
    return true;
  }

  /** True while some entry is under suspicion. */
  private static boolean findStrays(Pool pool, Object manager) throws Exception {
    // Until a grant has been seen, the fault may as well be in the adapter.
    if (!pool.hasGranted || pool.unhooked || !pool.client.handsOutAtOnce()) return false;
    Collection<?> leased = pool.client.leasedEntries(manager);
    if (leased == null) return !pool.strays.isEmpty();
    List<Object> entries = new ArrayList<>();
    try {
      if (leased.size() > pool.held || !pool.strays.isEmpty()) entries.addAll(leased);
    } catch (ConcurrentModificationException | ArrayIndexOutOfBoundsException changing) {
      return true;
    }

    boolean undecided = false;
    Set<Connection> strays = new HashSet<>();
    for (Object entry : entries) {
      if (entry == null) continue;
      Connection connection = Connection.of(entry, pool.route(manager, pool.client.routeOf(entry)));
      if (connection.slot != 0) continue;
      strays.add(connection);
      undecided |= ++connection.strayTicks < TICKS_BEFORE_LOST;
    }
    for (Connection earlier : pool.strays) {
      if (!strays.contains(earlier)) earlier.strayTicks = 0;
    }
    pool.strays = strays;
    return undecided;
  }
}
