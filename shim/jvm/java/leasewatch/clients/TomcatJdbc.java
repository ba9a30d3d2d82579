package leasewatch.clients;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** Tomcat JDBC 8.5 and later. */
final class TomcatJdbc extends JdbcPool {
  private static final FieldPath CONNECTION = new FieldPath("connection");
  private static final FieldPath MANAGER = new FieldPath("parent");
  private static final FieldPath STAMP = new FieldPath("timestamp");
  private static final FieldPath HAS_FACADE = new FieldPath("useDisposableConnectionFacade");
  private static final FieldPath SETTINGS = new FieldPath("mutableConfiguration|poolProperties");
  private static final FieldPath HANDLER = new FieldPath("h");
  private static final FieldPath NEXT = new FieldPath("next");
  private static final FieldPath BUSY = new FieldPath("busy");
  private static final FieldPath IDLE = new FieldPath("idle");
  private static final FieldPath FAIR_ITEMS = new FieldPath("items");
  private static final FieldPath WAITERS = new FieldPath("waitcount");
  private static final FieldPath LIMIT = new FieldPath("maxActive");
  private static final FieldPath MAX_WAIT = new FieldPath("maxWait");
  private static final FieldPath URL = new FieldPath("url");
  private static final FieldPath NAME = new FieldPath("name");
  private static final int MOST_INTERCEPTORS = 32;

  TomcatJdbc() {
    super("tomcat-jdbc", 100);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, "tomcat/jdbc/pool/ConnectionPool")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("borrowConnection(int,String,String)", new BorrowAndWait())
                             .around("setupConnection(PooledConnection,*)", new HandOut())
                             .around("returnConnection(PooledConnection,*)", RETURNED)
                             .around("abandon(PooledConnection)", new Abandon())
                             .around("release(PooledConnection)", DISCARDED)
                             .around("close(boolean)", CommonHooks.POOL_CLOSING),
        Recipe.helper("tomcat/jdbc/pool/PooledConnection")
            .around("connect()",
                new Connect() {
                  @Override
                  Object managerOf(Object entry) throws Exception {
                    return MANAGER.get(entry);
                  }
                })
            .around("reconnect()", new Reconnect(null)));
  }

  @Override
  public Description describe(Release release) {
    return (release.library != null && keepsHandles(release.library) ? jdbc() : jdbc().provesLeak().reclaimable())
        .reclaimsByAge()
        .library("*tomcat.jdbc.pool.")
        .ownIo("*.jdbc.pool.ProxyConnection.", "*.jdbc.pool.StatementFacade")
        .limit("maxActive")
        .leaseTimeout("maxWait")
        .evictor("maxAge and eviction do not help: neither touches a connection that is in use.")
        .outlivePeer("testOnBorrow or maxAge")
        .under(SPRING_BOOT)
        .limit("spring.datasource.tomcat.max-active (maxActive)")
        .leaseTimeout("spring.datasource.tomcat.max-wait (maxWait)");
  }

  @Override
  protected String version(Class<?> manager) {
    return TomcatVersion.of(manager);
  }

  /**
   * In late releases, such as 11.0.30, an entry leads to its handle, which is therefore never collected. Each branch
   * has its own numbers.
   */
  private static boolean keepsHandles(Class<?> manager) {
    try {
      String handler = manager.getPackage().getName() + ".ProxyConnection";
      return Class.forName(handler, false, manager.getClassLoader()).getDeclaredField("borrowHandle") != null;
    } catch (ReflectiveOperationException older) {
      return false;
    }
  }

  /** A DataSource gives itself as the settings, and passes each question on. */
  private static Object settingsOf(Object manager) throws Exception {
    return SETTINGS.getOrSelf(SETTINGS.get(manager));
  }

  @Override
  Object url(Object manager) throws Exception {
    return URL.get(settingsOf(manager));
  }

  @Override
  protected String chosenName(Object manager) throws Exception {
    String poolName = (String) NAME.get(settingsOf(manager));
    return poolName == null || poolName.startsWith("Tomcat Connection Pool") ? null : poolName;
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return LIMIT.getInt(settingsOf(manager), 0);
  }

  @Override
  int waitTimeout(Object manager, Object user, long millis) throws Exception {
    return Timeouts.zeroIsUnlimited(millis < 0 ? MAX_WAIT.getInt(settingsOf(manager), 0) : millis);
  }

  @Override
  boolean isWaitTimeout(Throwable thrown) {
    return thrown.getClass().getName().endsWith(".PoolExhaustedException");
  }

  @Override
  int waiters(Object manager) throws Exception {
    return WAITERS.getInt(manager, -1);
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return CONNECTION.get(entry);
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) throws Exception {
    return Chains.items(BUSY.get(manager));
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    List<Object> idle = Chains.items(FAIR_ITEMS.getOrSelf(IDLE.get(manager)));
    return idle != null ? idle : Collections.emptyList();
  }

  /** The proxy that a caller holds has no class to look for, and this is its handler. */
  @Override
  protected String handleClass() {
    return ".jdbc.pool.DisposableConnectionFacade";
  }

  @Override
  protected Object entryOfHandle(Object facade) throws Exception {
    Object last = NEXT.get(facade);
    for (int i = 0; i < MOST_INTERCEPTORS; i++) last = NEXT.getOrSelf(last);
    return CONNECTION.get(last);
  }

  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    return !Boolean.TRUE.equals(HAS_FACADE.get(settingsOf(MANAGER.get(entry))))
        || Fields.mayBeAfter(STAMP.getLong(entry, 0), wallMillis);
  }

  /** As the pool's own removeAbandoned does it. */
  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    Object connection = CONNECTION.get(entry);
    if (connection != null) rollBack(connection);
    ((Collection<?>) BUSY.get(manager)).remove(entry);
    Methods.call(manager, "release", entry);
    return true;
  }

  /** A wait of 0 is the pool's own start, or the first try of getConnectionAsync. */
  private final class BorrowAndWait extends Borrow {
    @Override
    protected Object onEnter(Object manager, Object user, long millis) throws Exception {
      return millis == 0 ? null : super.onEnter(manager, user, millis);
    }
  }

  /** The lease of getConnectionAsync is first seen here. */
  private final class HandOut extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry) {
      return entry;
    }

    @Override
    protected void onReturn(Object entry, Object manager, Object proxy) throws Exception {
      Lease lease = Lease.on(entry);
      if (lease == null) lease = grantWithoutWait(manager, entry);
      if (lease != null) lease.watch(handleOf(proxy));
    }

    /** Statements do not refer to the proxy. They do to this lease's StatementFacade, and so does the proxy. */
    private Object handleOf(Object proxy) throws IllegalAccessException {
      Object handler = HANDLER.get(proxy);
      if (!isStatementFacade(handler)) handler = NEXT.get(handler);
      return isStatementFacade(handler) ? handler : proxy;
    }

    private boolean isStatementFacade(Object handler) {
      return handler != null && handler.getClass().getName().endsWith(".jdbc.pool.StatementFacade");
    }
  }

  /** For its age, unless the pool is closing by force. */
  private final class Abandon extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry) throws Exception {
      Lease lease = Lease.on(entry);
      if (lease != null && Pool.known(TomcatJdbc.this, manager) != null) lease.takenBack(Recorder.EXPIRED);
      return null;
    }
  }
}
