package leasewatch.pool;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Objects;

/** Ties one lease in the recorder to the service's objects, and passes on its events. */
public final class Lease {
  /** Phantom, not weak: a wrapper's finalizer may yet return the lease. */
  static final class HandleWatch extends PhantomReference<Object> {
    static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();
    final Lease lease;

    HandleWatch(Object handle, Lease lease) {
      super(handle, COLLECTED);
      this.lease = lease;
    }
  }

  private static final Lease[] OPEN = new Lease[Recorder.MAX_LEASES];
  /** The route on which this thread last met trouble, which is where a retry belongs. */
  private static final ThreadLocal<Integer> TROUBLED_ROUTE = new ThreadLocal<>();

  final long id;
  final Route route;
  Connection connection;
  HandleWatch watch;
  Throwable trace;
  /** Set along with the trace, and kept after the ticker has dropped that. */
  String threadName;
  /** The connection's count of consumed bytes when the response came; negative if not taken. */
  long consumedAtResponse = -1;
  boolean establishing;

  // The ticker's own.
  boolean handleCollected;
  boolean settled;
  int doubts;
  long consumed;

  private Lease(long id, Route route) {
    this.id = id;
    this.route = route;
  }

  static Lease inSlot(int slot) {
    return OPEN[slot];
  }

  /** The open lease on a pool's entry, or null. */
  public static Lease on(Object entry) {
    Connection connection = Connection.ALL.get(entry);
    return connection == null ? null : connection.lease();
  }

  /** Null if the recorder has no room. */
  public static Lease waiting(Route route, int timeoutMs) {
    Pool pool = route.pool;
    if (!pool.busy)
      pool.busy = true;
    long id = Recorder.startWait(route.id, timeoutMs, Thread.currentThread().getId());
    if ((int) id == 0)
      return null;
    Lease lease = null;
    try {
      lease = new Lease(id, route);
    } finally {
      if (lease == null)
        Recorder.giveUp(id, false);
    }
    OPEN[(int) id] = lease;
    if (id < 0)
      lease.captureStack();
    return lease;
  }

  /** One that began before an attach, so that neither its stack nor its thread is known. Null if there is no room. */
  static Lease adopted(Route route) {
    long id = Adoption.startWait(route.id);
    return (int) id == 0 ? null : (OPEN[(int) id] = new Lease(id, route));
  }

  private void captureStack() {
    try {
      long start = System.nanoTime();
      trace = new Throwable();
      threadName = Thread.currentThread().getName();
      Recorder.stackCaptured(id, System.nanoTime() - start);
    } catch (VirtualMachineError noRoom) {
      LeasewatchHook.faults++;
    }
  }

  public void gaveUp(boolean timedOut) {
    forget();
    Recorder.giveUp(id, timedOut);
    troubled();
  }

  /** The handle is whatever must stay reachable for the lease to be returned; null if there is no such thing. */
  public void granted(Object entry, Object handle) throws Exception {
    boolean linked = false;
    try {
      Connection granted = Connection.of(Objects.requireNonNull(entry), route);
      Lease unreleased = granted.lease();
      if (unreleased != null)
        unreleased.writeOff();
      if (handle != null)
        watch = new HandleWatch(handle, this);
      connection = granted;
      granted.slot = (int) id;
      granted.strayTicks = 0;
      Recorder.grant(id, granted.cookie(), granted.receipt);
      linked = true;
    } finally {
      if (!linked)
        gaveUp(false);
    }
  }

  /** The client's own key for the route. */
  public Object routeKey() throws Exception {
    return route.pool.client.routeOf(connection.get());
  }

  public void connecting(int timeoutMs) {
    establishing = true;
    connection.socket = null;
    if (Recorder.connecting(id, timeoutMs))
      captureStack();
  }

  public void bind(Object socket) throws IllegalAccessException {
    connection.bind(socket);
    Recorder.bind(id, connection.cookie());
  }

  public void connected() {
    if (establishing)
      Recorder.connected(id);
    establishing = false;
  }

  /** A request that sets up a tunnel is part of connecting, and is not recorded. */
  public void sending() throws IllegalAccessException {
    SocketProbe socket = connection.socket;
    if (!establishing)
      Recorder.sending(id, socket == null ? Recorder.TIMEOUT_UNKNOWN : socket.readTimeout());
  }

  public void responded(int status) throws Exception {
    if (establishing)
      return;
    if (Recorder.responded(id, status))
      captureStack();
    if (threadName != null)
      consumedAtResponse = route.pool.client.bytesConsumed(connection.get());
    if (status >= 400)
      troubled();
  }

  public void failed(Throwable thrown) {
    Recorder.failed(id, Timeouts.isTimeout(thrown));
    troubled();
  }

  public void blame(int reason) {
    Recorder.blame(id, reason);
  }

  public void release(boolean reusable, int reason) {
    connection.slot = 0;
    forget();
    long receipt = Recorder.release(id, reusable, reason);
    connection.receipt = receipt;
    if (!reusable)
      Connection.ALL.remove(connection);
    if (receipt < 0)
      Samples.offer(route.id, receipt, trace);
  }

  private void troubled() {
    TROUBLED_ROUTE.set(route.id);
  }

  public static void retrying() {
    Integer route = TROUBLED_ROUTE.get();
    if (route != null)
      Recorder.countRetry(route);
  }

  void orphan() throws IllegalAccessException {
    Connection held = connection;
    if (held != null)
      Recorder.orphan(id, held.activity());
  }

  void writeOff() {
    forget();
    Recorder.writeOff(id);
  }

  /** Once nothing refers to the watch, the collector drops it unreported. */
  void forget() {
    if (OPEN[(int) id] == this)
      OPEN[(int) id] = null;
  }
}
