package leasewatch.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import leasewatch.weave.Recipe;

/**
 * Takes over a pool that was in use before an attach. Calls that were already under way run their old code, and report
 * nothing, so the pool's own books stand in for the hooks until those calls are through.
 */
public final class Adoption {
  /** Long enough for a thread that is not blocked to leave the old code. */
  private static final long SETTLE_MS = 200;
  private static final int QUIET_TICKS_BEFORE_DONE = 8;
  private static final int TRIES = 1000;
  private static final List<Adoption> UNDER_WAY = new CopyOnWriteArrayList<>();

  private final Pool pool;
  private final List<Lease> holders = new ArrayList<>();
  private final List<Lease> waiters = new ArrayList<>();
  private final List<Lease> inExchange = new LinkedList<>();
  private int quietTicks;

  private Adoption(Pool pool) {
    this.pool = pool;
  }

  /** The one heap walk. */
  private static native Object[] instancesOf(Class<?>[] types);

  static native long startWait(int route);

  static void adopt(Class<?>[] loaded) throws Exception {
    Map<Class<?>, List<Client>> managerTypes = new HashMap<>();
    Map<Class<?>, List<Client>> handleTypes = new HashMap<>();
    for (Map.Entry<Client, List<Recipe>> adapter : Adapters.inUse().entrySet()) {
      Client client = adapter.getKey();
      findTypes(loaded, client.handleClass(), client, handleTypes);
      for (Recipe recipe : adapter.getValue()) {
        if (recipe.client != null) findTypes(loaded, recipe.suffix.replace('/', '.'), client, managerTypes);
      }
    }
    if (managerTypes.isEmpty()) return;
    List<Class<?>> types = new ArrayList<>(managerTypes.keySet());
    types.addAll(handleTypes.keySet());

    Thread.sleep(SETTLE_MS);
    long walkedAt = System.currentTimeMillis();
    Object[] found = instancesOf(types.toArray(new Class<?>[0]));
    Map<Object, Object> handles = new IdentityHashMap<>();
    for (Object handle : found) {
      for (Client client : handleTypes.getOrDefault(handle.getClass(), Collections.emptyList())) {
        handles.put(client.entryOfHandle(handle), handle);
      }
    }
    List<Adoption> adoptions = new ArrayList<>();
    for (Object manager : found) {
      for (Client client : managerTypes.getOrDefault(manager.getClass(), Collections.emptyList())) {
        Pool pool = Pool.of(client, manager);
        if (pool == null) continue;
        Adoption adoption = new Adoption(pool);
        for (int i = 0; i < TRIES && !adoption.adoptHolders(manager, handles); i++) Thread.yield();
        adoptions.add(adoption);
        break;
      }
    }

    Thread.sleep(SETTLE_MS);
    for (Adoption adoption : adoptions) adoption.proveLosses(walkedAt);
    UNDER_WAY.addAll(adoptions);
  }

  private static void findTypes(Class<?>[] loaded, String suffix, Client client, Map<Class<?>, List<Client>> found) {
    for (Class<?> type : loaded) {
      if (!descendsFrom(type, suffix)) continue;
      if (!found.containsKey(type)) found.put(type, new ArrayList<>());
      found.get(type).add(client);
    }
  }

  private static boolean descendsFrom(Class<?> type, String suffix) {
    for (Class<?> parent = type; parent != null && suffix != null; parent = parent.getSuperclass()) {
      if (parent.getName().endsWith(suffix)) return true;
    }
    return false;
  }

  /** False if the pool's books could not be read just now. */
  private boolean adoptHolders(Object manager, Map<Object, Object> handles) throws Exception {
    Collection<?> leased = pool.client.leasedEntries(manager);
    if (leased == null) return false;
    Object[] entries;
    try {
      entries = leased.toArray();
    } catch (ConcurrentModificationException | ArrayIndexOutOfBoundsException changing) {
      return false;
    }
    for (Object entry : entries) {
      if (entry == null || Lease.on(entry) != null) continue;
      Lease lease = Lease.adopted(pool.route(manager, pool.client.routeOf(entry)));
      if (lease == null) break;
      lease.granted(entry, handles.get(entry));
      lease.sending();
      holders.add(lease);
      inExchange.add(lease);
    }
    handOverAnswered();
    return true;
  }

  /** Their status is unknown, so they go back to being simply with the caller. */
  private void handOverAnswered() throws Exception {
    for (Iterator<Lease> leases = inExchange.iterator(); leases.hasNext();) {
      Lease lease = leases.next();
      if (lease.connection.lease() == lease && pool.client.isInExchange(lease.connection.get())) continue;
      Recorder.connected(lease.id);
      leases.remove();
    }
  }

  /** A slot that was out during the walk, and whose handle was nowhere on the heap, has been lost. */
  private void proveLosses(long walkedAt) throws Exception {
    if (pool.client.handleClass() == null) return;
    for (Lease lease : holders) {
      Object entry = lease.connection.get();
      if (lease.watch == null && entry != null && !pool.client.mayHaveMovedSince(entry, walkedAt)
          && lease.connection.activity() == Recorder.IDLE) {
        lease.handleCollected = true;
      }
    }
  }

  /** On each tick. */
  static void reconcile() throws Exception {
    for (Adoption adoption : UNDER_WAY) {
      Object manager = adoption.pool.get();
      if (manager == null || !adoption.keepUp(manager)) {
        for (Lease waiter : adoption.waiters) waiter.gaveUp(false);
        UNDER_WAY.remove(adoption);
      }
    }
  }

  /** False once nothing from before the attach is left waiting, for a slot or a response. */
  private boolean keepUp(Object manager) throws Exception {
    int waitersBefore = waiters.size();
    handOverAnswered();
    if (!matchWaiters(manager)) return ++quietTicks < TRIES || !inExchange.isEmpty();
    // A caller that has left the queue unseen may hold a slot now.
    if (waiters.size() < waitersBefore) adoptHolders(manager, new HashMap<Object, Object>());
    // A release that came just before its lease was adopted went unseen.
    for (Lease lease : holders) {
      boolean open = lease.connection.lease() == lease;
      if (open && Boolean.FALSE.equals(pool.countsAsLeased(lease.connection.get()))) lease.writeOff();
    }
    quietTicks = waiters.isEmpty() && inExchange.isEmpty() ? quietTicks + 1 : 0;
    return quietTicks < QUIET_TICKS_BEFORE_DONE;
  }

  /** Keeps one adopted waiter for each queued caller that the hooks do not know of. */
  private boolean matchWaiters(Object manager) throws Exception {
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
    for (int slot = 1, used = Recorder.slotsUsed(); slot < used; slot++) {
      Lease lease = Lease.inSlot(slot);
      if (lease != null && lease.route.pool == pool && lease.connection == null) add(missing, lease.route, -1);
    }

    for (int i = waiters.size() - 1; i >= 0; i--) {
      Route route = waiters.get(i).route;
      if (add(missing, route, 0) >= 0) continue;
      waiters.remove(i).gaveUp(false);
      add(missing, route, 1);
    }
    for (Route route : routes.values()) {
      while (add(missing, route, -1) >= 0) {
        Lease waiter = Lease.adopted(route);
        if (waiter != null) waiters.add(waiter);
      }
    }
    return true;
  }

  private static int add(Map<Integer, Integer> counts, Route route, int amount) {
    int count = counts.getOrDefault(route.id, 0) + amount;
    counts.put(route.id, count);
    return count;
  }
}
