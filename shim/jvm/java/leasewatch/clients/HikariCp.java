package leasewatch.clients;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.Client;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** HikariCP 2.4.3 and later. A pool has one route, whose key is the pool itself. */
final class HikariCp extends Client {
  private static final FieldPath ENTRY = new FieldPath("poolEntry");
  private static final FieldPath ENTRY_POOL = new FieldPath("hikariPool");
  private static final FieldPath CONNECTION = new FieldPath("connection");
  private static final FieldPath DELEGATE = new FieldPath("delegate");
  private static final FieldPath STATE = new FieldPath("state");
  private static final FieldPath ENTRIES = new FieldPath("connectionBag.sharedList");
  private static final FieldPath WAITERS = new FieldPath("connectionBag.waiters");
  private static final FieldPath LIMIT = new FieldPath("config.maxPoolSize");
  private static final FieldPath URL = new FieldPath("dataSource.jdbcUrl|url");
  private static final FieldPath NAME = new FieldPath("poolName");
  private static final FieldPath SOURCE_POOL = new FieldPath("pool");
  private static final FieldPath POSTGRESQL_SOCKET = new FieldPath("queryExecutor.pgStream.connection");
  private static final int NOT_IN_USE = 0;
  private static final int IN_USE = 1;
  private static final int DEFAULT_LIMIT = 10;

  HikariCp() {
    super("hikaricp");
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, "/pool/HikariPool")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("getConnection(long)", new Wait())
                             .around("recycle(PoolEntry)|releaseConnection(PoolEntry)", new Recycle())
                             .around("closeConnection(PoolEntry,String)", new Close())
                             .around("shutdown()", CommonHooks.POOL_CLOSING),
        Recipe.helper("hikari/pool/PoolEntry").around("recycle(*)", new LateRecycle()),
        Recipe.helper("/HikariDataSource").around("getConnection()", new Refused()));
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/META-INF/maven/com.zaxxer/HikariCP/pom.properties", "version");
  }

  @Override
  protected String routeName(Object pool) throws Exception {
    Object url = URL.get(pool);
    return JdbcRoutes.name(url instanceof String ? (String) url : null, (String) NAME.get(pool));
  }

  @Override
  protected int routeLimit(Object manager, Object route) throws Exception {
    return poolLimit(manager);
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return LIMIT.getInt(manager, 0);
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return poolLimit == DEFAULT_LIMIT;
  }

  /** It may first test the connection. */
  @Override
  protected boolean handsOutAtOnce() {
    return false;
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) throws Exception {
    return entries(manager, IN_USE);
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    return entries(manager, NOT_IN_USE);
  }

  private static Collection<?> entries(Object manager, int state) throws Exception {
    Collection<?> all = (Collection<?>) ENTRIES.get(manager);
    if (all == null) return null;
    List<Object> entries = new ArrayList<>();
    for (Object entry : all) {
      if (STATE.getInt(entry, -1) == state) entries.add(entry);
    }
    return entries;
  }

  @Override
  protected Object routeOf(Object entry) throws Exception {
    return ENTRY_POOL.get(entry);
  }

  /** Any other driver's connection stands for a socket that cannot be looked into. */
  @Override
  protected Object socketOf(Object entry) throws Exception {
    return POSTGRESQL_SOCKET.getOrSelf(CONNECTION.get(entry));
  }

  @Override
  protected long bytesConsumed(Object entry) {
    return -1;
  }

  /** Between two statements, or while it reads rows that have arrived, a busy holder looks like one that has left. */
  @Override
  protected int activity(Object entry, int ofSocket) {
    return ofSocket == Recorder.READING || ofSocket == Recorder.WRITING ? ofSocket : Recorder.UNKNOWN;
  }

  @Override
  protected List<Object> waitingRoutes(Object manager) throws Exception {
    int waiters = WAITERS.getInt(manager, -1);
    return waiters < 0 ? null : Collections.nCopies(waiters, manager);
  }

  @Override
  protected String handleClass() {
    return ".pool.HikariProxyConnection";
  }

  /** A closed handle still refers to its entry. */
  @Override
  protected Object entryOfHandle(Object handle) throws Exception {
    Object entry = ENTRY.get(handle);
    return DELEGATE.get(handle) == CONNECTION.get(entry) ? entry : null;
  }

  private final class Wait extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object a, Object b, Object c, long timeout) throws Exception {
      Pool pool = Pool.of(HikariCp.this, manager);
      return Lease.waiting(pool.route(manager, manager), Timeouts.zeroIsUnlimited(Math.max(timeout, 1)));
    }

    @Override
    protected void onReturn(Object lease, Object manager, Object handle) throws Exception {
      if (lease != null) ((Lease) lease).granted(ENTRY.get(handle), handle);
    }

    /** By name, because java.sql is out of the boot loader's reach. */
    @Override
    protected void onThrow(Object lease, Object manager, Object a, Throwable thrown) {
      String type = thrown.getClass().getName();
      if (lease != null)
        ((Lease) lease).gaveUp(type.endsWith(".SQLTransientConnectionException") || type.endsWith("TimeoutException"));
    }
  }

  private static final class Recycle extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry, Object b, Object c, long n) {
      Lease lease = Lease.on(entry);
      if (lease != null) lease.release(true, 0);
      return null;
    }
  }

  /** A broken connection comes here, and is never recycled. So do idle ones that retire. */
  private static final class Close extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry, Object b, Object c, long n) {
      Lease.entryClosed(entry);
      return null;
    }
  }

  /** An entry that a shutdown has aborted does not go back to its pool. */
  private static final class LateRecycle extends LeasewatchHook {
    @Override
    protected Object onEnter(Object entry, Object a, Object b, Object c, long n) throws Exception {
      if (CONNECTION.get(entry) == null) Lease.entryClosed(entry);
      return null;
    }
  }

  private static final class Refused extends LeasewatchHook {
    @Override
    protected void onThrow(Object state, Object source, Object a, Throwable thrown) throws Exception {
      Object manager = SOURCE_POOL.get(source);
      Pool.refused(manager, manager);
    }
  }
}
