package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.locks.ReentrantLock;
import leasewatch.pool.Client;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Methods;

/** What Apache's clients share: HttpCore's pool, routes and buffers. */
abstract class ApacheClient extends Client {
  private static final FieldPath POOL = new FieldPath("pool");
  private static final FieldPath DEFAULT_PER_ROUTE = new FieldPath("defaultMaxPerRoute");
  private static final FieldPath PER_ROUTE = new FieldPath("maxPerRoute");
  private static final FieldPath TOTAL = new FieldPath("maxTotal");
  private static final FieldPath LOCK = new FieldPath("lock");
  private static final FieldPath LEASED = new FieldPath("leased");
  /** The lax pool of HttpCore 5 keeps limits and leases in a pool per route. */
  private static final FieldPath ROUTE_POOLS = new FieldPath("routeToPool");
  private static final FieldPath ROUTE_POOL_LIMIT = new FieldPath("max");
  /** Its off-lock pool has segments, and only counts what they have allocated. */
  private static final FieldPath SEGMENTS = new FieldPath("segments");
  private static final FieldPath ALLOCATED = new FieldPath("totalAllocated");
  private static final FieldPath IDLE = new FieldPath("available");
  private static final FieldPath MARKED_ENTRY = new FieldPath("pair.reference");
  private static final FieldPath USER_TOKEN = new FieldPath("state");
  private static final FieldPath PENDING = new FieldPath("leasingRequests|pendingRequests|pending");
  private static final FieldPath PENDING_ROUTE = new FieldPath("val$route|route");
  private static final FieldPath PENDING_ENDED = new FieldPath("future.completed");
  private static final FieldPath CONNECTION = new FieldPath("conn");
  private static final FieldPath REQUESTS = new FieldPath("connMetrics.requestCount");
  private static final FieldPath RESPONSES = new FieldPath("connMetrics.responseCount");
  private static final FieldPath CREATED = new FieldPath("created");
  private static final FieldPath UPDATED = new FieldPath("updated");
  private static final FieldPath ROUTE = new FieldPath("route");
  private static final FieldPath IN_BUFFER = new FieldPath("inBuffer|inbuffer");
  private static final FieldPath TRANSFERRED = new FieldPath("metrics.bytesTransferred");
  private static final FieldPath BUFFER_END = new FieldPath("bufferLen|bufferlen");
  private static final FieldPath BUFFER_POSITION = new FieldPath("bufferPos|bufferpos");

  private final int defaultRouteLimit;
  private final int defaultPoolLimit;

  ApacheClient(String name, int defaultRouteLimit, int defaultPoolLimit) {
    super(name);
    this.defaultRouteLimit = defaultRouteLimit;
    this.defaultPoolLimit = defaultPoolLimit;
  }

  /** What is true of all of these clients, with the names that most of them use. */
  static Description apache() {
    return new Description("response", "upstream")
        .exchanges()
        .library("org.apache.http.", "org.apache.hc.", "*.core5.")
        .routeLimit("setDefaultMaxPerRoute or setMaxConnPerRoute")
        .poolLimit("setMaxTotal or setMaxConnTotal")
        .leaseTimeout("RequestConfig's connectionRequestTimeout")
        .connectTimeout("RequestConfig's connectTimeout")
        .readTimeout("RequestConfig's socketTimeout")
        .evictor("An idle-connection evictor does not help: evictors never touch leased connections.")
        .outlivePeer("closeIdleConnections or a keep-alive strategy")
        .matchIdle("call disableConnectionState() on the client's builder, if all its callers may share one identity");
  }

  Object connectionOf(Object entry) throws Exception {
    return CONNECTION.get(entry);
  }

  @Override
  protected String routeName(Object manager, Object route) throws Exception {
    return ApacheRoutes.name(route);
  }

  @Override
  protected int routeLimit(Object manager, Object route) throws Exception {
    Object pool = poolOf(manager);
    Map<?, ?> limits = (Map<?, ?>) PER_ROUTE.get(pool);
    Object limit = limits != null ? limits.get(route) : ROUTE_POOL_LIMIT.get(routePools(pool).get(route));
    return limit != null ? (Integer) limit : DEFAULT_PER_ROUTE.getInt(pool, 0);
  }

  /** The pool that keeps the books, which one that shares HTTP/2 connections may wrap. */
  private static Object poolOf(Object manager) throws Exception {
    return POOL.getOrSelf(POOL.get(manager));
  }

  static boolean isOffLock(Object manager) throws Exception {
    return SEGMENTS.get(poolOf(manager)) != null;
  }

  private static Map<?, ?> routePools(Object pool) throws Exception {
    Object pools = ROUTE_POOLS.get(pool);
    return pools instanceof ConcurrentMap ? (Map < ?, ? >) pools : Collections.emptyMap();
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return TOTAL.getInt(poolOf(manager), 0);
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return routeLimit == defaultRouteLimit && (poolLimit == defaultPoolLimit || poolLimit == 0);
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) throws Exception {
    Object pool = poolOf(manager);
    if (routePools(pool).isEmpty()) return isChanging(pool) ? null : (Collection<?>) LEASED.get(pool);
    Collection<Object> leased = new ArrayList<>();
    for (Object routePool : routePools(pool).values()) leased.addAll(((Map<?, ?>) LEASED.get(routePool)).keySet());
    return leased;
  }

  @Override
  protected int leasedCount(Object manager) throws Exception {
    Object pool = poolOf(manager);
    Map<?, ?> segments = (Map<?, ?>) SEGMENTS.get(pool);
    if (segments == null) return -1;
    int leased = ALLOCATED.getInt(pool, -1);
    for (Object segment : segments.values()) leased -= ((Collection<?>) IDLE.get(segment)).size();
    return leased;
  }

  /** A connection that has shown an identity, such as a client certificate, serves only requests with its token. */
  static boolean hasIdleForOneUser(Object manager, Object route) throws Exception {
    Object pool = poolOf(manager);
    Map<?, ?> byRoute = (Map<?, ?>) (SEGMENTS.get(pool) != null ? SEGMENTS : ROUTE_POOLS).get(pool);
    Object idle = byRoute == null || route == null ? null : IDLE.get(byRoute.get(route));
    return idle instanceof Deque && USER_TOKEN.get(MARKED_ENTRY.getOrSelf(((Deque<?>) idle).peekFirst())) != null;
  }

  /** Close its socket first: the pool would say goodbye to the peer, under its lock. */
  static boolean giveBackClosed(Object manager, Object entry) throws Exception {
    Methods.call(POOL.get(manager), "release", entry, false);
    return true;
  }

  @Override
  protected List<Object> waitingRoutes(Object manager) throws Exception {
    Object pool = poolOf(manager);
    Collection<?> pending = isChanging(pool) ? null : (Collection<?>) PENDING.get(pool);
    if (pending == null) return null;
    List<Object> routes = new ArrayList<>();
    for (Object request : pending) {
      // Some pools leave a request that has timed out in the queue until the next release.
      if (!Boolean.TRUE.equals(PENDING_ENDED.get(request))) routes.add(PENDING_ROUTE.get(request));
    }
    return routes;
  }

  /** Whoever holds the lock may be in the middle of a grant or a release. */
  private static boolean isChanging(Object pool) throws IllegalAccessException {
    Object lock = LOCK.get(pool);
    return lock instanceof ReentrantLock && ((ReentrantLock) lock).isLocked();
  }

  @Override
  protected boolean isInExchange(Object entry) throws Exception {
    Object connection = connectionOf(entry);
    return REQUESTS.getLong(connection, 0) > RESPONSES.getLong(connection, 0);
  }

  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    // An entry of HttpCore 5 has neither time while it has no connection.
    long moved = Math.max(CREATED.getLong(entry, Long.MAX_VALUE), UPDATED.getLong(entry, Long.MAX_VALUE));
    return moved == 0 || moved >= wallMillis;
  }

  @Override
  protected Object routeOf(Object entry) throws Exception {
    return ROUTE.get(entry);
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    Object buffer = IN_BUFFER.get(connectionOf(entry));
    if (buffer == null) return -1;
    return TRANSFERRED.getLong(buffer, 0) - BUFFER_END.getLong(buffer, 0) + BUFFER_POSITION.getLong(buffer, 0);
  }
}
