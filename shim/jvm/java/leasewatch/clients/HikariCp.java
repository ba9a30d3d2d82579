package leasewatch.clients;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** HikariCP 2.4.3 and later. */
final class HikariCp extends JdbcPool {
  private static final FieldPath ENTRY = new FieldPath("poolEntry");
  private static final FieldPath CONNECTION = new FieldPath("connection");
  private static final FieldPath DELEGATE = new FieldPath("delegate");
  private static final FieldPath STATE = new FieldPath("state");
  private static final FieldPath ENTRIES = new FieldPath("connectionBag.sharedList");
  private static final FieldPath WAITERS = new FieldPath("connectionBag.waiters");
  private static final FieldPath LIMIT = new FieldPath("config.maxPoolSize");
  private static final FieldPath URL = new FieldPath("dataSource.jdbcUrl|url");
  private static final FieldPath NAME = new FieldPath("poolName");
  private static final FieldPath LAST_RETURNED = new FieldPath("lastAccessed");
  private static final int NOT_IN_USE = 0;
  private static final int IN_USE = 1;

  HikariCp() {
    super("hikaricp", 10);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, "/pool/HikariPool")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("getConnection(long)", new Borrow())
                             .around("recycle(PoolEntry)|releaseConnection(PoolEntry)", RETURNED)
                             .around("closeConnection(PoolEntry,String)", DISCARDED)
                             .around("shutdown()", CommonHooks.POOL_CLOSING),
        Recipe.helper("hikari/pool/PoolBase").around("newConnection(*)", new Connect()),
        Recipe.helper("hikari/pool/PoolEntry").around("recycle(*)", new LateRecycle()),
        Recipe.helper("/HikariDataSource").around("getConnection()", refused(new FieldPath("pool"))));
  }

  @Override
  public Description describe(Release release) {
    return jdbc()
        .provesLeak()
        .connectsInBackground()
        .reclaimable()
        .library("com.zaxxer.hikari.")
        .ownIo("*.pool.HikariProxy", "*hikari.pool.Proxy")
        .limit("maximumPoolSize")
        .leaseTimeout("connectionTimeout")
        .evictor("maxLifetime and idleTimeout do not help: neither touches a connection that is in use.")
        .outlivePeer(release.isBefore(4) ? "maxLifetime" : "maxLifetime or keepaliveTime")
        .libraryFix("upgrade HikariCP")
        .under(SPRING_BOOT)
        .limit("spring.datasource.hikari.maximum-pool-size (maximumPoolSize)")
        .leaseTimeout("spring.datasource.hikari.connection-timeout (connectionTimeout)")
        .outlivePeer("spring.datasource.hikari.max-lifetime (maxLifetime)");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/META-INF/maven/com.zaxxer/HikariCP/pom.properties", "version");
  }

  @Override
  Object url(Object manager) throws Exception {
    return URL.get(manager);
  }

  @Override
  protected String chosenName(Object manager) throws Exception {
    String poolName = (String) NAME.get(manager);
    return poolName == null || poolName.startsWith("HikariPool-") ? null : poolName;
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return LIMIT.getInt(manager, 0);
  }

  @Override
  int waitTimeout(Object manager, Object argument, long millis) {
    return Timeouts.zeroIsUnlimited(Math.max(millis, 1));
  }

  @Override
  boolean isWaitTimeout(Throwable thrown) {
    String type = thrown.getClass().getName();
    return type.endsWith(".SQLTransientConnectionException") || type.endsWith("TimeoutException");
  }

  @Override
  Object entryOf(Object handle) throws Exception {
    return ENTRY.get(handle);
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
  protected Object socketOf(Object entry) throws Exception {
    return CONNECTION.get(entry);
  }

  @Override
  int waiters(Object manager) throws Exception {
    return WAITERS.getInt(manager, -1);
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

  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    long now = System.nanoTime();
    long agoMs = (now - LAST_RETURNED.getLong(entry, now)) / 1_000_000;
    return System.currentTimeMillis() - agoMs >= wallMillis - 1;
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    rollBack(CONNECTION.get(entry));
    Methods.call(manager, "closeConnection", entry, "(reclaimed by leasewatch)");
    return true;
  }

  /** An entry that a shutdown has aborted does not go back to its pool. */
  private static final class LateRecycle extends LeasewatchHook {
    @Override
    protected Object onEnter(Object entry) throws Exception {
      if (CONNECTION.get(entry) == null) Lease.entryClosed(entry);
      return null;
    }
  }
}
