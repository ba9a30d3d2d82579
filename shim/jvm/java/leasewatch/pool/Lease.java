package leasewatch.pool;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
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

  /** Only the lease that the recorder has given a slot writes it. One that ends stays there, forgotten. */
  private static final Lease[] OPEN = new Lease[Recorder.MAX_LEASES];
  /** The route on which this thread last met trouble, which is where a retry belongs. */
  private static final ThreadLocal<Integer> TROUBLED_ROUTE = new ThreadLocal<>();

  final long id;
  final Route route;
  Connection connection;
  /** Null if no thread has it, or none is known. */
  HolderThread holder;
  HandleWatch watch;
  Throwable trace;
  /** Set along with the trace, and kept after the ticker has dropped that. */
  String threadName;
  /** The connection's count of consumed bytes when the response came; negative if not taken. */
  long consumedAtResponse = -1;
  boolean establishing;
  /** Its later events come on other threads, whose stacks are not its own. */
  boolean asynchronous;
  boolean sent;
  private boolean forgotten;
  /** `leasewatch reclaim` is giving its slot back. */
  boolean reclaiming;
  /** How its slot went back without its caller; 0 until then. */
  volatile int takenBack;
  /** Its fate is known, so it is no longer examined. */
  volatile boolean settled;

  // The ticker's own.
  boolean handleCollected;
  boolean proven;
  int doubts;
  long consumed;
  int ticks;

  private Lease(long id, Route route) {
    this.id = id;
    this.route = route;
  }

  static Lease inSlot(int slot) {
    Lease lease = OPEN[slot];
    return lease == null || lease.forgotten ? null : lease;
  }

  /** Every wait and lease, of all pools. */
  static List<Lease> all() {
    List<Lease> open = new ArrayList<>();
    for (int slot = 1, used = Recorder.slotsUsed(); slot < used; slot++) {
      Lease lease = inSlot(slot);
      if (lease != null) open.add(lease);
    }
    return open;
  }

  /** The open lease on a pool's entry, or null. */
  public static Lease on(Object entry) {
    Connection connection = Connection.ALL.get(entry);
    return connection == null ? null : connection.lease();
  }

  /** Null if the recorder has no room. */
  public static Lease waiting(Route route, int timeoutMs) {
    return start(route, timeoutMs, HolderThread.of(Thread.currentThread()));
  }

  /** A wait in which no thread blocks. Submission.take() finds it again by its callback. */
  public static void submitted(Route route, int timeoutMs, Object callback) {
    Lease lease = start(route, timeoutMs, null);
    if (lease == null) return;
    lease.asynchronous = true;
    Submission.add(callback, lease);
  }

  private static Lease start(Route route, int timeoutMs, HolderThread holder) {
    Lease lease = open(route, timeoutMs, holder);
    if (lease != null && lease.id < 0) lease.captureStack();
    return lease;
  }

  /** It leaves the stack to its caller. */
  static Lease open(Route route, int timeoutMs, HolderThread holder) {
    route.pool.noteCaller();
    long thread = holder == null ? 0 : holder.id;
    long id = Recorder.startWait(route.id, timeoutMs, thread);
    if ((int) id == 0 && route.renew()) id = Recorder.startWait(route.id, timeoutMs, thread);
    if ((int) id == 0) return null;
    Lease lease = null;
    try {
      lease = new Lease(id, route);
    } finally {
      if (lease == null) Recorder.giveUp(id, false);
    }
    lease.holder = holder;
    OPEN[(int) id] = lease;
    return lease;
  }

  /** One that began before an attach, so that neither its stack nor its thread is known. Null if there is no room. */
  static Lease adopted(Route route) {
    route.renew();
    long id = Adoption.startWait(route.id);
    return (int) id == 0 ? null : (OPEN[(int) id] = new Lease(id, route));
  }

  private void captureStack() {
    if (asynchronous) return;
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
      if (unreleased != null) unreleased.writeOff();
      if (handle != null) watch(handle);
      if (!route.pool.hasGranted) route.pool.hasGranted = true;
      if (granted.route != route) granted.route = route;
      connection = granted;
      granted.slot = (int) id;
      granted.strayTicks = 0;
      Recorder.grant(id, granted.cookie(), granted.receipt);
      linked = true;
    } finally {
      if (!linked) gaveUp(false);
    }
  }

  public void handTo(Thread thread) {
    holder = HolderThread.of(thread);
    Recorder.handTo(id, holder.id);
  }

  /** For a wait from before an attach. */
  void waitsOn(Thread thread, StackTraceElement[] frames) {
    handTo(thread);
    Throwable found = new Throwable();
    found.setStackTrace(frames);
    threadName = thread.getName();
    trace = found;
    Recorder.stackCaptured(id, 0);
  }

  /** For a handle that is made after the grant. */
  public void watch(Object handle) {
    watch = new HandleWatch(handle, this);
  }

  /** For a pool that gives one entry to several requests at once. The slot is shown once, under the newest. */
  public void grantedShared(Object entry) throws Exception {
    Connection shared = Connection.of(entry, route);
    synchronized (shared) {
      Lease earlier = shared.lease();
      if (earlier != null) {
        earlier.release(true, 0);
        shared.sharers++;
      }
      granted(entry, null);
    }
  }

  /** False if the entry has no lease. */
  public static boolean releaseShared(Object entry, boolean reusable) {
    Connection shared = Connection.ALL.get(entry);
    if (shared == null) return false;
    synchronized (shared) {
      Lease lease = shared.lease();
      if (shared.sharers > 0) {
        shared.sharers--;
      } else if (lease != null) {
        lease.release(reusable, 0);
      }
      return lease != null;
    }
  }

  public Object manager() {
    return route.pool.get();
  }

  /** The client's own key for the route. */
  public Object routeKey() throws Exception {
    return route.pool.client.routeOf(connection.get());
  }

  public void connecting(int timeoutMs) {
    establishing = true;
    connection.socket = null;
    if (Recorder.connecting(id, timeoutMs)) captureStack();
  }

  public void bind(Object socket) throws IllegalAccessException {
    connection.bind(socket);
    Recorder.bind(id, connection.cookie());
  }

  /** Takes the socket that the entry has now. */
  public void rebind() throws Exception {
    bind(route.pool.client.socketOf(connection.get()));
  }

  /** Whether a thread is blocked on its connection. */
  public boolean isInUse() throws Exception {
    return connection.isInUse();
  }

  public boolean isEstablishing() {
    return establishing;
  }

  public void connected() throws Exception {
    if (!establishing) return;
    establishing = false;
    Recorder.connected(id);
    if (connection.socket == null) rebind();
  }

  /** A request that sets up a tunnel is part of connecting, and is not recorded. */
  public void sending() throws IllegalAccessException {
    SocketProbe socket = connection.socket;
    sending(socket == null ? Recorder.TIMEOUT_UNKNOWN : socket.readTimeout());
  }

  public void sending(int readTimeoutMs) {
    if (establishing) return;
    sent = true;
    Recorder.sending(id, readTimeoutMs);
  }

  public void responded(int status) throws Exception {
    if (establishing) return;
    if (Recorder.responded(id, status)) captureStack();
    if (threadName != null && !asynchronous) consumedAtResponse = route.pool.client.bytesConsumed(connection.get());
    if (status >= 400) troubled();
  }

  /** Marks only serve to compare lost leases with the rest, and are not worth their cost without a stack. */
  public boolean wantsMarks() {
    return threadName != null;
  }

  /** Recorder.COMPRESSED and the like. */
  public void mark(int marks) {
    Recorder.mark(id, marks);
  }

  /** It opens a connection though the route has idle ones, which the pool would not give to this caller. */
  public void passedOverIdle() {
    Recorder.countUnmatchedConnect(route.id);
  }

  public void failed(Throwable thrown) {
    Recorder.failed(id, Timeouts.isTimeout(thrown));
    troubled();
  }

  public void blame(int reason) {
    Recorder.blame(id, reason);
  }

  public void release(boolean reusable, int reason) {
    if (reclaiming) {
      takenBack(Recorder.RECLAIMED);
      return;
    }
    Throwable sample = trace;
    connection.slot = 0;
    forget();
    long receipt = Recorder.release(id, reusable, reason);
    connection.receipt = receipt;
    route.pool.noteCaller();
    if (!reusable) Connection.ALL.remove(connection);
    if (receipt < 0) Samples.offer(route.id, receipt, sample);
  }

  /**
   * The slot goes back without its caller, and its connection is closed: Recorder.COLLECTED, EXPIRED or RECLAIMED. The
   * ticker must first have named its stack, so the recorder may learn of this only at the next tick.
   */
  public void takenBack(int how) {
    connection.slot = 0;
    Connection.ALL.remove(connection);
    if (settled) Recorder.takeBack(id, how);
    takenBack = how;
    route.pool.noteCaller();
  }

  /** The pool has closed an entry, whether or not it was leased. */
  public static void entryClosed(Object entry) {
    Connection connection = Connection.ALL.get(entry);
    Lease lease = connection == null ? null : connection.lease();
    if (lease != null) {
      lease.release(false, 0);
    } else if (connection != null) {
      Connection.ALL.remove(connection);
    }
  }

  private void troubled() {
    TROUBLED_ROUTE.set(route.id);
  }

  public static void retrying() {
    Integer route = TROUBLED_ROUTE.get();
    if (route != null) Recorder.countRetry(route);
  }

  /** A reactor listens to its connections whether or not a request is under way. */
  int activity() throws Exception {
    return asynchronous && !sent ? Recorder.UNKNOWN : connection.activity();
  }

  /** A lease that may be in use is left open while its pool exists, to be returned or proven lost. */
  void orphan(boolean poolGone) throws Exception {
    if (connection == null) return;
    int activity = activity();
    if (activity != Recorder.UNKNOWN || settled || poolGone && !asynchronous) {
      Recorder.orphan(id, activity);
    } else if (poolGone) {
      writeOff();
    }
  }

  /** Its client is shutting down, and closes the connection under a caller that is not using it. It stays on record. */
  public void closedUnderCaller() {
    connection.slot = 0;
    settled = true;
    Recorder.orphan(id, Recorder.IDLE);
  }

  void writeOff() {
    forget();
    Recorder.writeOff(id);
  }

  /** Once nothing refers to the watch, the collector drops it unreported. */
  void forget() {
    forgotten = true;
    watch = null;
    trace = null;
  }
}
