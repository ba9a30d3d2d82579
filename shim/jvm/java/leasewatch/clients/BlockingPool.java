package leasewatch.clients;

import java.util.Collections;
import java.util.List;
import leasewatch.pool.Client;
import leasewatch.pool.Connects;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Route;
import leasewatch.weave.Recipe;

/** A pool with one route, whose callers block in one method until it returns what they borrow. */
abstract class BlockingPool extends Client {
  /** The key of the one route. */
  static final Object ROUTE = new Object();

  private final int defaultLimit;

  BlockingPool(String name, int defaultLimit) {
    super(name);
    this.defaultLimit = defaultLimit;
  }

  /** From the first object and the first number that the borrowing method takes. See Timeouts. */
  abstract int waitTimeout(Object manager, Object argument, long number) throws Exception;

  /** Whether the borrowing method threw this because no slot came free in time. */
  abstract boolean isWaitTimeout(Throwable thrown) throws Exception;

  /** If the borrowing method returns anything but the entry itself, that is taken as the handle. */
  Object entryOf(Object borrowed) throws Exception {
    return borrowed;
  }

  /** The pool's own count; negative if it has none. */
  int waiters(Object manager) throws Exception {
    return -1;
  }

  @Override
  protected final Object routeOf(Object entry) {
    return ROUTE;
  }

  @Override
  protected final int routeLimit(Object manager, Object route) throws Exception {
    return poolLimit(manager);
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return poolLimit == defaultLimit;
  }

  @Override
  protected final List<Object> waitingRoutes(Object manager) throws Exception {
    int waiters = waiters(manager);
    return waiters < 0 ? null : Collections.nCopies(waiters, ROUTE);
  }

  /** It may first open or test the connection. */
  @Override
  protected boolean handsOutAtOnce() {
    return false;
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    return -1;
  }

  /** Between two commands, or while it reads what has arrived, a busy holder looks like one that has left. */
  @Override
  protected int activity(Object entry, int ofSocket) {
    return ofSocket == Recorder.READING || ofSocket == Recorder.WRITING ? ofSocket : Recorder.UNKNOWN;
  }

  /** For a way to a lease that passes no borrowing method. Null if there is no room, or the pool is not known. */
  final Lease grantWithoutWait(Object manager, Object entry) throws Exception {
    Pool pool = Pool.known(this, manager);
    if (pool == null) return null;
    Lease lease = Lease.waiting(pool.route(manager, ROUTE), waitTimeout(manager, null, -1));
    if (lease != null) lease.granted(entry, null);
    return lease;
  }

  /** Around the manager's borrowing method. */
  class Borrow extends LeasewatchHook implements Recipe.Blocking {
    @Override
    protected Object onEnter(Object manager, Object argument, long number) throws Exception {
      Pool pool = Pool.of(BlockingPool.this, manager);
      return pool == null ? null : Lease.waiting(pool.route(manager, ROUTE), waitTimeout(manager, argument, number));
    }

    @Override
    protected void onReturn(Object lease, Object manager, Object borrowed) throws Exception {
      if (lease == null) return;
      Object entry = entryOf(borrowed);
      if (entry == null) {
        ((Lease) lease).gaveUp(false);
      } else {
        ((Lease) lease).granted(entry, entry == borrowed ? null : borrowed);
      }
    }

    @Override
    protected void onThrow(Object lease, Object manager, Throwable thrown) throws Exception {
      if (lease != null) ((Lease) lease).gaveUp(isWaitTimeout(thrown));
    }
  }

  /** Around the method that opens a connection. */
  class Connect extends LeasewatchHook {
    /** Override it if that method is not the manager's. */
    Object managerOf(Object self) throws Exception {
      return self;
    }

    @Override
    protected Object onEnter(Object self) throws Exception {
      Object manager = managerOf(self);
      Pool pool = Pool.known(BlockingPool.this, manager);
      if (pool == null) return null;
      Route route = pool.route(manager, ROUTE);
      Connects.began(route);
      return route;
    }

    @Override
    protected void onReturn(Object route, Object self, Object connection) {
      if (route != null) Connects.succeeded((Route) route);
    }

    @Override
    protected void onThrow(Object route, Object self, Throwable thrown) throws Exception {
      if (route != null) Connects.failed((Route) route, thrown);
    }
  }

  /** Around a method that takes an entry back for reuse. */
  static final LeasewatchHook RETURNED = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager, Object entry) {
      Lease lease = Lease.on(entry);
      if (lease != null) lease.release(true, 0);
      return null;
    }
  };

  /** Around a method that closes an entry, leased or idle. */
  static final LeasewatchHook DISCARDED = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager, Object entry) {
      Lease.entryClosed(entry);
      return null;
    }
  };

  /** Around a method that throws if the pool is closed, of an object that leads to the manager. */
  static LeasewatchHook refused(final FieldPath toManager) {
    return new LeasewatchHook() {
      @Override
      protected void onThrow(Object state, Object self, Throwable thrown) throws Exception {
        Pool.refused(toManager.getOrSelf(self), ROUTE);
      }
    };
  }
}
