package leasewatch.pool;

/** One slot of a pool, across its leases. It refers weakly to the pool's entry. */
final class Connection extends WeakMap.Entry {
  static final WeakMap<Connection> ALL = new WeakMap<>(true);

  /** Of its last lease, since an earlier one may have gone stale. */
  Route route;
  /** Of its open lease, or 0. A number, because storing a new object in an old one costs the collector work. */
  int slot;
  long receipt;
  /** Requests that use it beside the one whose lease is open. Guarded by this object. */
  int sharers;
  volatile SocketProbe socket;
  /** It has a socket that cannot be looked into. */
  volatile boolean opaque;
  /** Ticks in a row on which the pool counted it as leased, and it had no lease. */
  int strayTicks;

  private Connection(Object entry, Route route) {
    super(entry, ALL.hash(entry), ALL);
    this.route = route;
  }

  static Connection of(Object entry, Route route) throws Exception {
    Connection connection = ALL.get(entry);
    if (connection != null) return connection;
    Connection created = new Connection(entry, route);
    created.bind(route.pool.client.socketOf(entry));
    synchronized (ALL) {
      connection = ALL.get(entry);
      if (connection != null) return connection;
      ALL.add(created);
      return created;
    }
  }

  /**
   * Takes a socket, or a driver's connection. A wrapper that cannot be looked into leaves the one under it in place.
   */
  void bind(Object javaSocket) throws IllegalAccessException {
    if (javaSocket == null) return;
    SocketProbe probe =
        SocketSearch.isSocket(javaSocket) ? SocketProbe.of(javaSocket) : SocketSearch.within(javaSocket);
    if (probe != null) socket = probe;
    opaque = socket == null;
  }

  long cookie() {
    SocketProbe probe = socket;
    return probe == null ? 0 : probe.cookie;
  }

  int activity() throws Exception {
    SocketProbe probe = socket;
    int withoutProbe = opaque ? Recorder.UNKNOWN : Recorder.IDLE;
    return route.pool.client.activity(get(), probe != null ? probe.activity() : withoutProbe);
  }

  /** Whether a thread is blocked on it. */
  boolean isInUse() throws Exception {
    int activity = activity();
    return activity == Recorder.READING || activity == Recorder.WRITING;
  }

  boolean isOpen() throws IllegalAccessException {
    SocketProbe probe = socket;
    return probe != null ? probe.fd() >= 0 : opaque && get() != null;
  }

  Lease lease() {
    Lease lease = Lease.inSlot(slot);
    return lease != null && lease.connection == this ? lease : null;
  }
}
