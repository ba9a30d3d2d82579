package leasewatch.pool;

import java.lang.ref.WeakReference;

/**
 * The stack that built a call, for a client that takes the lease later and on another thread. It is paid for from the
 * same budget as any other stack, and it may serve many leases.
 */
public final class CallSite {
  /** The budget had no room for a stack. */
  public static final CallSite UNKNOWN = new CallSite(null, null);

  /** The call that is built next may be for another route than the one that missed its stack. */
  private static final int CAPTURES_AFTER_A_MISS = 16;
  private static final int TICKS_BETWEEN_SWEEPS = 80;
  private static final int MOST_NAMED_IN_A_SWEEP = 100;

  private static final Notes<CallSite> KEPT = new Notes<>();
  /** How many more stacks may draw on the accounts for telling leases. Races only blur the number. */
  private static int owed;

  static {
    Examiner.CHORES.add(new Upkeep());
  }

  private Throwable trace;
  private final String threadName;
  private boolean swept;

  private CallSite(Throwable trace, String threadName) {
    this.trace = trace;
    this.threadName = threadName;
  }

  public static CallSite here() {
    int account = Recorder.stackAccount(owed > 0);
    if (account < 0) return UNKNOWN;
    if (owed > 0) owed--;
    long start = System.nanoTime();
    CallSite site = new CallSite(new Throwable(), Thread.currentThread().getName());
    Recorder.chargeStack(account, System.nanoTime() - start);
    return site;
  }

  /** The site that was kept with this object, or UNKNOWN. */
  public static CallSite of(Object call) {
    CallSite site = KEPT.get(call);
    return site == null ? UNKNOWN : site;
  }

  public void keepWith(Object call) {
    if (this != UNKNOWN) KEPT.put(call, this);
  }

  /** This stack and then the other, for a call that a framework built after the application's own had returned. */
  public CallSite within(CallSite outer) {
    if (this == UNKNOWN || outer == UNKNOWN) return this == UNKNOWN ? outer : this;
    return new CallSite(CarriedTrace.joined(trace, outer.trace), threadName);
  }

  /** A wait in which no thread blocks. Submission.take() finds it again by the waiter. */
  public void submit(Route route, int timeoutMs, Object waiter) {
    Lease lease = unheld(route, timeoutMs);
    if (lease != null) Submission.add(waiter, lease);
  }

  /** A wait that no thread holds. Null if the recorder has no room. */
  public Lease unheld(Route route, int timeoutMs) {
    Lease lease = Lease.open(route, timeoutMs, null);
    if (lease == null) return null;
    lease.asynchronous = true;
    // A database connection has no request of its own to begin with, so the adapter's word on its activity counts.
    lease.sent = true;
    return named(lease);
  }

  /** A wait on this thread, which is running the call for the one that built it. Null if the recorder has no room. */
  public Lease waiting(Route route, int timeoutMs) {
    Lease lease = Lease.open(route, timeoutMs, HolderThread.of(Thread.currentThread()));
    return lease == null ? null : named(lease);
  }

  /**
   * For a library that makes many pools and never uses them: the pool is listed only now, with the site that was kept
   * with its manager.
   */
  public static Pool poolAtFirstUse(Client client, Object manager) throws Exception {
    Pool pool = Pool.known(client, manager);
    CallSite made = pool == null ? KEPT.take(manager) : null;
    if (made == null) return pool != null ? pool : Pool.of(client, manager);
    return Pool.register(client, manager, made == UNKNOWN ? 0 : Stacks.store(made.trace), true);
  }

  /** Call it from the manager's constructor, in place of Pool.created. */
  public static void poolCreated(Object manager) {
    if (KEPT.get(manager) == null) KEPT.put(manager, here());
  }

  /** For a lease whose call was built out of sight: the stack that first uses it stands in. */
  public static void atFirstUse(Lease lease) {
    if (lease.threadName == null) here().named(lease);
  }

  private Lease named(Lease lease) {
    if (this != UNKNOWN) {
      lease.trace = trace;
      lease.threadName = threadName;
      Recorder.stackCaptured(lease.id, 0);
    } else if (lease.id < 0) {
      owed = CAPTURES_AFTER_A_MISS;
    }
    return lease;
  }

  /** A trace holds its classes. If one of them holds the call, as a constant, neither could ever be collected. */
  private static final class Upkeep implements Runnable {
    private WeakReference<Object> untilCollection = new WeakReference<>(null);
    private int ticks;

    @Override
    public void run() {
      if (++ticks % TICKS_BETWEEN_SWEEPS != 0 || untilCollection.get() != null) return;
      untilCollection = new WeakReference<>(new Object());
      int named = 0;
      for (CallSite site : KEPT.values()) {
        if (site.swept && site != UNKNOWN && !(site.trace instanceof CarriedTrace) && named++ < MOST_NAMED_IN_A_SWEEP) {
          site.trace = CarriedTrace.byName(site.trace);
        }
        site.swept = true;
      }
    }
  }
}
