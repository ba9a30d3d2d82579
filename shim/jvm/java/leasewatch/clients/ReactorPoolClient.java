package leasewatch.clients;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Client;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Route;
import leasewatch.pool.Timeouts;

/**
 * A client that is built on reactor-pool. Each of those inner pools is the key of one route, and the client claims it,
 * so that the hooks in ReactorBorrowers know whose it is. An entry is the pooled object, since the pool's own reference
 * to it is replaced on every return.
 */
abstract class ReactorPoolClient extends Client {
  static final FieldPath POOLABLE = new FieldPath("poolable");
  static final FieldPath POOL = new FieldPath("pool");
  static final FieldPath DOWNSTREAM = new FieldPath("actual|parent");
  static final FieldPath ACQUIRED = new FieldPath("acquired");
  private static final FieldPath UNDECORATED = new FieldPath("originalPool");
  private static final FieldPath STRATEGY = new FieldPath("poolConfig.allocationStrategy");
  private static final FieldPath DELEGATE = new FieldPath("delegate");
  private static final FieldPath MOST = new FieldPath("max|maxConnections");
  private static final FieldPath TIMEOUT = new FieldPath("pendingAcquireTimeout|acquireTimeout");
  static final FieldPath WAITERS = new FieldPath("pendingSize");
  private static final FieldPath STATE = new FieldPath("state");
  private static final int STATE_ACQUIRED = 1;
  private static final Notes<Claim> CLAIMS = new Notes<>();
  /** Entries do not refer to their pools. */
  private static final Notes<WeakReference<Object>> LISTED_BY = new Notes<>();

  static final class Claim {
    final ReactorPoolClient client;
    /** Null for an inner pool that only supplies connections to another, which counts the leases. */
    private final Pool pool;
    private final String routeName;

    private Claim(ReactorPoolClient client, Pool pool, String routeName) {
      this.client = client;
      this.pool = pool;
      this.routeName = routeName;
    }

    Object manager() {
      return pool == null ? null : pool.get();
    }

    boolean isClosed() {
      return pool != null && pool.isClosed();
    }

    /** Null if its leases are not counted. */
    Route route(Object inner) throws Exception {
      Object manager = manager();
      return manager == null ? null : pool.route(manager, inner);
    }
  }

  ReactorPoolClient(String name) {
    super(name);
  }

  /** Null if no client has claimed it. */
  static Claim claimOn(Object inner) {
    return CLAIMS.get(inner);
  }

  static Object undecorated(Object inner) throws IllegalAccessException {
    return UNDECORATED.getOrSelf(inner);
  }

  final Claim claim(Object inner, Pool pool, String routeName) {
    Claim claim = new Claim(this, pool, routeName);
    CLAIMS.put(inner, claim);
    return claim;
  }

  /** The manager's inner pools, all claimed. Only an attach needs it. */
  abstract Collection<Object> claimAll(Object manager) throws Exception;

  abstract CallSite siteOf(Object borrower) throws Exception;

  int waitTimeout(Object manager, Object borrower) throws Exception {
    return Timeouts.zeroIsUnlimited(((Duration) TIMEOUT.get(borrower)).toMillis());
  }

  /** Whether a borrower was cancelled because the client's own limit on the wait ran out. */
  boolean cancelledByTimeout(Object manager, Object borrower) throws Exception {
    return false;
  }

  void granted(Lease lease, Object borrower, Object reference) throws Exception {
    lease.granted(POOLABLE.get(reference), null);
  }

  /** The pool has an entry back, to be used again. */
  void returned(Object entry) {
    Lease lease = Lease.on(entry);
    if (lease != null) lease.release(true, 0);
  }

  /** The pool is about to close an entry, leased or idle. */
  void discarding(Object entry) throws Exception {
    Lease.entryClosed(entry);
  }

  /** One of the manager's inner pools is shutting down. */
  void disposing(Object manager) throws Exception {
    Pool.closing(manager);
  }

  @Override
  protected final String routeName(Object manager, Object inner) {
    return claimOn(inner).routeName;
  }

  /** A strategy that the application wrote cannot be read, and counts as no limit. */
  @Override
  protected int routeLimit(Object manager, Object inner) throws Exception {
    int most = MOST.getInt(strategyOf(inner), 0);
    return most == Integer.MAX_VALUE ? 0 : most;
  }

  /** Then nobody waits for a slot, and it is no risk to have no timeout for that. */
  static boolean isUnbounded(Object inner) throws IllegalAccessException {
    Object strategy = strategyOf(inner);
    return MOST.getInt(strategy, 0) == Integer.MAX_VALUE
        || strategy.getClass().getName().endsWith("$UnboundedAllocationStrategy");
  }

  private static Object strategyOf(Object inner) throws IllegalAccessException {
    return DELEGATE.getOrSelf(DELEGATE.getOrSelf(STRATEGY.get(inner)));
  }

  @Override
  protected final Collection<?> leasedEntries(Object manager) {
    return null;
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    return -1;
  }

  @Override
  protected int activity(Object entry, int ofSocket) throws Exception {
    return Recorder.UNKNOWN;
  }

  @Override
  protected final List<Object> waitingRoutes(Object manager) throws Exception {
    List<Object> routes = new ArrayList<>();
    for (Object inner : claimAll(manager)) routes.addAll(Collections.nCopies(WAITERS.getInt(inner, 0), inner));
    return routes;
  }

  @Override
  protected String leaseClass() {
    return "reactor.pool.SimpleDequePool$QueuePooledRef";
  }

  @Override
  protected Collection<?> leasedAmong(Object manager, Collection<Object> references) throws Exception {
    Collection<Object> own = claimAll(manager);
    List<Object> entries = new ArrayList<>();
    for (Object reference : references) {
      boolean leased = STATE.getInt(reference, 0) == STATE_ACQUIRED;
      if (leased && own.contains(POOL.get(reference))) entries.add(listed(reference));
    }
    return entries;
  }

  /** The entry of one of the pool's references, which routeOf can then be asked about. */
  static Object listed(Object reference) throws IllegalAccessException {
    Object entry = POOLABLE.get(reference);
    if (LISTED_BY.get(entry) == null) LISTED_BY.put(entry, new WeakReference<>(POOL.get(reference)));
    return entry;
  }

  @Override
  protected Object routeOf(Object entry) throws Exception {
    return LISTED_BY.get(entry).get();
  }
}
