package leasewatch.pool;

import java.util.Collection;
import java.util.Collections;
import java.util.Set;

/** One of the service's pools. It refers weakly to the pool's manager. */
public final class Pool extends WeakMap.Entry {
  static final WeakMap<Pool> ALL = new WeakMap<>(true);

  final Client client;
  final int id;
  final WeakMap<Route> routes = new WeakMap<>(false);
  private final boolean seenFromStart;
  volatile boolean closed;
  /** Whether it has had callers since the last tick. */
  boolean busy;
  boolean hasGranted;

  // The ticker's own.
  boolean dropped;
  int held;
  int looksLeft;
  Set<Connection> strays = Collections.emptySet();

  private Pool(Client client, Object manager, int id, boolean seenFromStart) {
    super(manager, ALL.hash(manager), ALL);
    this.client = client;
    this.id = id;
    this.seenFromStart = seenFromStart;
  }

  /** Call it from the manager's constructor. */
  public static void created(Client client, Object manager) throws Exception {
    if (ALL.get(manager) == null && client.owns(manager)) register(client, manager, Stacks.here(), true);
  }

  /** Null if the pool is another adapter's. */
  public static Pool of(Client client, Object manager) throws Exception {
    Pool pool = ALL.get(manager);
    if (pool == null && client.owns(manager)) pool = register(client, manager, 0, false);
    return pool != null && pool.client == client ? pool : null;
  }

  private static Pool register(Client client, Object manager, int madeAt, boolean seenFromStart) throws Exception {
    Client.Edition edition = client.editionOf(manager);
    synchronized (ALL) {
      Pool pool = ALL.get(manager);
      if (pool == null) {
        int id = Recorder.openPool(edition.title, edition.adapter, madeAt, seenFromStart);
        pool = new Pool(client, manager, id, seenFromStart);
        ALL.add(pool);
      }
      return pool;
    }
  }

  /** Call it before the pool closes its connections, while their readers can still be seen. */
  public static void closing(Object manager) throws Exception {
    Pool pool = ALL.get(manager);
    if (pool == null || pool.closed) return;
    pool.closed = true;
    Recorder.closePool(pool.id, Stacks.here());
    pool.orphanLeases();
  }

  /** Call it when a request for a lease has thrown. */
  public static void refused(Object manager, Object routeKey) throws Exception {
    Pool pool = ALL.get(manager);
    if (pool != null && pool.closed && routeKey != null) Recorder.countClosedPoolCall(pool.route(manager, routeKey).id);
  }

  /** Call it when an entry with no lease comes back. If no grant was ever seen, this version leases some other way. */
  public static void releasedUnknown(Object manager) {
    Pool pool = ALL.get(manager);
    if (pool == null || !pool.seenFromStart || pool.hasGranted) return;
    Recorder.addUnseen(
        Stacks.utf8(pool.client.name), Stacks.utf8("it hands out leases in a way that leasewatch does not know"));
  }

  void noteCaller() {
    if (!busy) busy = true;
  }

  public boolean isClosed() {
    return closed;
  }

  void orphanLeases() throws Exception {
    for (int slot = 1, used = Recorder.slotsUsed(); slot < used; slot++) {
      Lease lease = Lease.inSlot(slot);
      if (lease != null && lease.route.pool == this) lease.orphan(dropped);
    }
  }

  public Route route(Object manager, Object key) throws Exception {
    Route route = routes.get(key);
    if (route != null) return route;
    // Two threads may both get here. They are given the same id, and either object will do.
    route = new Route(this, key, Recorder.route(id, Stacks.utf8(client.routeName(manager, key)), key.hashCode()));
    route.readLimits(manager);
    routes.add(route);
    return route;
  }

  /** Null when it cannot be told. */
  Boolean countsAsLeased(Object entry) throws Exception {
    Collection<?> leased = client.leasedEntries(get());
    return leased == null ? null : leased.contains(entry);
  }
}
