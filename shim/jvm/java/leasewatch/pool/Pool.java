package leasewatch.pool;

import java.util.Collection;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One of the service's pools. It refers weakly to the pool's manager. */
public final class Pool extends WeakMap.Entry {
  static final WeakMap<Pool> ALL = new WeakMap<>(true);
  /** Those that the ticker goes round. A closed one stays in ALL until it is collected, which may take long. */
  static final Set<Pool> OPEN = ConcurrentHashMap.newKeySet();

  final Client client;
  final int id;
  final WeakMap<Route> routes = new WeakMap<>(false);
  private final boolean seenFromStart;
  volatile boolean closed;
  private int closedAt;
  /** Whether it has had callers since the last tick. */
  boolean busy;
  boolean hasGranted;
  /** Its class is as it was, since `attach --once` found it. */
  boolean unhooked;
  /** The wall-clock time of the heap walk that found it. */
  long walkedAt;

  // The ticker's own.
  boolean dropped;
  int held;
  int looksLeft;
  int looks;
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

  /** Null if it has not been seen yet, is closed, or is another adapter's. */
  public static Pool known(Client client, Object manager) {
    Pool pool = ALL.get(manager);
    return pool != null && pool.client == client && !pool.closed ? pool : null;
  }

  static Pool register(Client client, Object manager, int madeAt, boolean seenFromStart) throws Exception {
    Client.Edition edition = client.editionOf(manager);
    synchronized (ALL) {
      Pool pool = ALL.get(manager);
      if (pool == null) {
        int id = Recorder.openPool(edition.title, edition.adapter, madeAt, seenFromStart);
        pool = new Pool(client, manager, id, seenFromStart);
        ALL.add(pool);
        OPEN.add(pool);
      }
      return pool;
    }
  }

  /** Call it before the pool closes its connections, while their readers can still be seen. */
  public static void closing(Object manager) throws Exception {
    Pool pool = ALL.get(manager);
    if (pool == null || pool.closed) return;
    pool.closed = true;
    OPEN.remove(pool);
    pool.closedAt = Stacks.here();
    Recorder.closePool(pool.id, pool.closedAt);
    pool.orphanLeases();
  }

  /** Call it when a closed manager starts again. It then counts as a new pool. */
  public static void reopened(Object manager) {
    Pool pool = ALL.get(manager);
    if (pool != null && pool.closed) pool.forget();
  }

  /** Call it when a request for a lease has thrown. */
  public static void refused(Object manager, Object routeKey) throws Exception {
    Pool pool = ALL.get(manager);
    if (pool == null || !pool.closed || routeKey == null) return;
    Route route = pool.route(manager, routeKey);
    route.renew();
    // Its record may have been given away, and have come back just now.
    Recorder.closePool(pool.id, pool.closedAt);
    Recorder.countClosedPoolCall(route.id);
  }

  /** Call it when an entry with no lease comes back. If no grant was ever seen, this version leases some other way. */
  public static void releasedUnknown(Object manager) {
    Pool pool = ALL.get(manager);
    if (pool == null || !pool.seenFromStart || pool.hasGranted) return;
    Recorder.addUnseen(
        Stacks.utf8(pool.client.name), Stacks.utf8("it hands out leases in a way that leasewatch does not know"));
  }

  /** It does nothing once there is a pool, whose labels must not change. */
  public static void nameService(String name) {
    if (name != null && !name.isEmpty() && ALL.values().isEmpty()) Recorder.nameService(Stacks.utf8(name));
  }

  void noteCaller() {
    if (!busy) busy = true;
  }

  public boolean isHooked() {
    return !unhooked;
  }

  public boolean isClosed() {
    return closed;
  }

  void orphanLeases() throws Exception {
    for (Lease lease : Lease.all()) {
      if (lease.route.pool == this) lease.orphan(dropped);
    }
  }

  /** Drops all that is kept for it, though its manager may live on. */
  void forget() {
    dropped = true;
    ALL.remove(this);
    OPEN.remove(this);
    clear();
    for (Connection connection : Connection.ALL.values()) {
      if (connection.route.pool == this) Connection.ALL.remove(connection);
    }
    // What one look has counted, the next look or an attach counts again.
    if (unhooked) {
      Recorder.erasePool(id);
    } else {
      Recorder.forgetPool(id);
    }
  }

  public Route route(Object manager, Object key) throws Exception {
    Route route = routes.get(key);
    if (route != null) return route;
    // Two threads may both get here. They are given the same id, and either object will do.
    route = new Route(this, manager, key);
    routes.add(route);
    return route;
  }

  /** Null when it cannot be told. */
  Boolean countsAsLeased(Object entry) throws Exception {
    Object manager = get();
    Collection<?> leased = client.leasedEntries(manager);
    if (leased != null) return leased.contains(entry);
    int unexplained = client.leasedCount(manager);
    if (unexplained < 0) return null;
    for (Lease lease : Lease.all()) {
      if (lease.route.pool == this && lease.connection != null && lease.takenBack == 0) unexplained--;
    }
    // A count that falls short does not say which lease has come back.
    return unexplained >= 0 ? Boolean.TRUE : null;
  }
}
