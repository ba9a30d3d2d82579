package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import leasewatch.pool.Client;
import leasewatch.pool.FieldPath;

/** What Apache's clients share: HttpCore's pool, routes and buffers. */
abstract class ApacheClient extends Client {
  private static final FieldPath DEFAULT_PER_ROUTE = new FieldPath("pool.defaultMaxPerRoute");
  private static final FieldPath PER_ROUTE = new FieldPath("pool.maxPerRoute");
  private static final FieldPath TOTAL = new FieldPath("pool.maxTotal");
  private static final FieldPath LOCK = new FieldPath("pool.lock");
  private static final FieldPath LEASED = new FieldPath("pool.leased");
  private static final FieldPath PENDING = new FieldPath("pool.pending|pendingRequests");
  private static final FieldPath PENDING_ROUTE = new FieldPath("val$route|route");
  private static final FieldPath REQUESTS = new FieldPath("connMetrics.requestCount");
  private static final FieldPath RESPONSES = new FieldPath("connMetrics.responseCount");
  private static final FieldPath CREATED = new FieldPath("created");
  private static final FieldPath UPDATED = new FieldPath("updated");
  private static final FieldPath ROUTE = new FieldPath("route");
  private static final FieldPath SOCKET = new FieldPath("socketHolder.value");
  private static final FieldPath OLDER_SOCKET = new FieldPath("socket");
  private static final FieldPath IN_BUFFER = new FieldPath("inBuffer|inbuffer");
  private static final FieldPath TRANSFERRED = new FieldPath("metrics.bytesTransferred");
  private static final FieldPath BUFFER_END = new FieldPath("bufferLen|bufferlen");
  private static final FieldPath BUFFER_POSITION = new FieldPath("bufferPos|bufferpos");

  ApacheClient(String name) {
    super(name);
  }

  abstract Object connectionOf(Object entry) throws Exception;

  @Override
  protected String routeName(Object route) throws Exception {
    return ApacheRoutes.name(route);
  }

  @Override
  protected int routeLimit(Object manager, Object route) throws Exception {
    Map<?, ?> limits = (Map<?, ?>) PER_ROUTE.get(manager);
    Object limit = limits == null ? null : limits.get(route);
    return limit != null ? (Integer) limit : DEFAULT_PER_ROUTE.getInt(manager, 0);
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return TOTAL.getInt(manager, 0);
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) throws Exception {
    return isChanging(manager) ? null : (Collection<?>) LEASED.get(manager);
  }

  @Override
  protected List<Object> waitingRoutes(Object manager) throws Exception {
    Collection<?> pending = isChanging(manager) ? null : (Collection<?>) PENDING.get(manager);
    if (pending == null)
      return null;
    List<Object> routes = new ArrayList<>();
    for (Object request : pending) routes.add(PENDING_ROUTE.get(request));
    return routes;
  }

  /** Whoever holds the lock may be in the middle of a grant or a release. */
  private static boolean isChanging(Object manager) throws IllegalAccessException {
    Object lock = LOCK.get(manager);
    return lock instanceof ReentrantLock && ((ReentrantLock) lock).isLocked();
  }

  @Override
  protected boolean isInExchange(Object entry) throws Exception {
    Number requests = (Number) REQUESTS.get(connectionOf(entry));
    return requests != null && requests.longValue() > ((Number) RESPONSES.get(connectionOf(entry))).longValue();
  }

  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    return Math.max(CREATED.getLong(entry, Long.MAX_VALUE), UPDATED.getLong(entry, Long.MAX_VALUE)) >= wallMillis;
  }

  @Override
  protected Object routeOf(Object entry) throws Exception {
    return ROUTE.get(entry);
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    Object connection = connectionOf(entry);
    Object socket = SOCKET.get(connection);
    return socket != null ? socket : OLDER_SOCKET.get(connection);
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    Object buffer = IN_BUFFER.get(connectionOf(entry));
    if (buffer == null)
      return -1;
    return TRANSFERRED.getLong(buffer, 0) - BUFFER_END.getLong(buffer, 0) + BUFFER_POSITION.getLong(buffer, 0);
  }
}
