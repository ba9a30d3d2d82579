package leasewatch.clients;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.locks.Lock;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** Druid 1.1.10 and later. It keeps no list of leased entries, so a lost entry is collected along with its handle. */
final class Druid extends JdbcPool {
  private static final FieldPath ENTRY = new FieldPath("holder");
  private static final FieldPath BORROWED_AT = new FieldPath("connectStackTrace");
  private static final FieldPath TRACED = new FieldPath("traceEnable");
  private static final FieldPath CONNECTION = new FieldPath("conn");
  private static final FieldPath MANAGER = new FieldPath("dataSource");
  private static final FieldPath ACTIVE = new FieldPath("active");
  private static final FieldPath DISCARD = new FieldPath("discard");
  private static final FieldPath LAST_RETURNED = new FieldPath("lastActiveTimeMillis");
  private static final FieldPath IDLE = new FieldPath("connections");
  private static final FieldPath LEASED = new FieldPath("activeCount");
  private static final FieldPath WAITERS = new FieldPath("notEmptyWaitThreadCount");
  private static final FieldPath LIMIT = new FieldPath("maxActive");
  private static final FieldPath URL = new FieldPath("jdbcUrl");
  private static final FieldPath NAME = new FieldPath("name");
  private static final FieldPath STARTED = new FieldPath("inited");
  private static final FieldPath LOCK = new FieldPath("lock");

  /** Stands for an entry that was collected before an attach. */
  private static final class Lost {}

  private final Map<Pool, List<Lost>> lost = Collections.synchronizedMap(new WeakHashMap<Pool, List<Lost>>());

  Druid() {
    super("druid", 8);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, "/pool/DruidDataSource")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("getConnectionDirect(long)", new Borrow())
                             .around("recycle(DruidPooledConnection)", new Recycle())
                             .around("discardConnection(DruidConnectionHolder)", DISCARDED)
                             .optional()
                             .around("close()", new Close())
                             .around("restart(*)", new Restart()),
        Recipe.helper("/pool/DruidAbstractDataSource").around("createPhysicalConnection()", new Connect()),
        Recipe.helper("/pool/DruidPooledConnection").around("disable(Throwable)", new Disable()),
        Recipe.helper("/pool/DruidDataSource").around("getConnection(long)", refused(MANAGER)));
  }

  @Override
  public Description describe(Release release) {
    return jdbc()
        .provesLeak()
        .connectsInBackground()
        .reclaimsByAge()
        .reclaimable()
        .library("com.alibaba.druid.", "*.druid.pool.")
        .ownIo("*.pool.DruidPooled")
        .limit("maxActive")
        .leaseTimeout("maxWait")
        .evictor("Eviction does not help: it looks only at idle connections.")
        .outlivePeer("keepAlive or minEvictableIdleTimeMillis");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/META-INF/maven/com.alibaba/druid/pom.properties", "version");
  }

  @Override
  Object url(Object manager) throws Exception {
    return URL.get(manager);
  }

  @Override
  protected String chosenName(Object manager) throws Exception {
    return (String) NAME.get(manager);
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return LIMIT.getInt(manager, 0);
  }

  @Override
  int waitTimeout(Object manager, Object argument, long millis) {
    return Timeouts.zeroIsUnlimited(millis);
  }

  @Override
  boolean isWaitTimeout(Throwable thrown) {
    return thrown.getClass().getName().endsWith(".GetConnectionTimeoutException");
  }

  @Override
  int waiters(Object manager) throws Exception {
    return WAITERS.getInt(manager, -1);
  }

  @Override
  Object entryOf(Object handle) throws Exception {
    return ENTRY.get(handle);
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return CONNECTION.get(entry);
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) {
    return null;
  }

  @Override
  protected int leasedCount(Object manager) throws Exception {
    return LEASED.getInt(manager, -1);
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    List<Object> idle = new ArrayList<>();
    Object[] slots = (Object[]) IDLE.get(manager);
    for (int i = 0; slots != null && i < slots.length; i++) {
      Object entry = slots[i];
      if (entry != null) idle.add(entry);
    }
    return idle;
  }

  @Override
  protected String leaseClass() {
    return ".pool.DruidConnectionHolder";
  }

  /** What the pool counts beyond the entries on the heap has been lost and collected. */
  @Override
  protected Collection<?> leasedAmong(Object manager, Collection<Object> entries) throws Exception {
    int count = leasedCount(manager);
    Collection<?> idle = idleEntries(manager);
    List<Object> leased = new ArrayList<>();
    for (Object entry : entries) {
      boolean ended = Boolean.TRUE.equals(DISCARD.get(entry)) || Boolean.FALSE.equals(ACTIVE.get(entry));
      if (MANAGER.get(entry) == manager && !ended && !idle.contains(entry)) leased.add(entry);
    }
    if (leased.size() > count || leasedCount(manager) != count) return null;
    List<Lost> standIns = new ArrayList<>();
    while (leased.size() + standIns.size() < count) standIns.add(new Lost());
    lost.put(Pool.of(this, manager), standIns);
    leased.addAll(standIns);
    return leased;
  }

  @Override
  protected String handleClass() {
    return ".pool.DruidPooledConnection";
  }

  @Override
  protected Object entryOfHandle(Object handle) throws Exception {
    return ENTRY.get(handle);
  }

  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    return !(entry instanceof Lost) && Fields.mayBeAfter(LAST_RETURNED.getLong(entry, 0), wallMillis);
  }

  /** Druid frees a slot for any connection that it is given to discard, and by itself tells no waiter. */
  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    Object connection = CONNECTION.get(entry);
    if (connection != null) rollBack(connection);
    Methods.call(manager, "discardConnection", connection != null ? connection : closedConnection(manager));
    Lock lock = (Lock) LOCK.get(manager);
    lock.lock();
    try {
      Methods.call(manager, "emptySignal");
    } finally {
      lock.unlock();
    }
    return true;
  }

  private static Object closedConnection(Object manager) throws ClassNotFoundException {
    ClassLoader loader = manager.getClass().getClassLoader();
    Class<?>[] connection = {Class.forName("java.sql.Connection", false, loader)};
    return Proxy.newProxyInstance(loader, connection, new InvocationHandler() {
      @Override
      public Object invoke(Object proxy, Method method, Object[] arguments) {
        return method.getName().equals("isClosed") ? Boolean.TRUE : null;
      }
    });
  }

  /** With removeAbandoned, the pool stops tracing a handle and then closes it as a caller would. */
  private static final class Recycle extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object handle) throws Exception {
      Lease lease = Lease.on(ENTRY.get(handle));
      if (lease == null) return null;
      if (BORROWED_AT.get(handle) != null && Boolean.FALSE.equals(TRACED.get(handle))) {
        lease.takenBack(Recorder.EXPIRED);
      } else {
        lease.release(true, 0);
      }
      return null;
    }
  }

  /** After a fatal error. Old releases then discard the driver's connection, which leads to no entry. */
  private static final class Disable extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handle) throws Exception {
      Lease.entryClosed(ENTRY.get(handle));
      return null;
    }
  }

  /** Closing a pool that has not started does nothing. */
  private static final class Close extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      if (Boolean.TRUE.equals(STARTED.get(manager))) Pool.closing(manager);
      return null;
    }
  }

  private final class Restart extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object manager, Object result) throws Exception {
      Pool.reopened(manager);
      Pool.created(Druid.this, manager);
    }
  }
}
