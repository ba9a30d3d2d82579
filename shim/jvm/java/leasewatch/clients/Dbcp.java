package leasewatch.clients;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/** DBCP 2.1.1 and later. */
class Dbcp extends ObjectPool {
  private static final String GUARD = "$PoolGuardConnectionWrapper";
  private static final FieldPath DELEGATE = new FieldPath("connection|_conn");
  private static final FieldPath URL =
      new FieldPath("factory.connectionFactory|_connFactory.connectionString|connectionUri|connectUri|_connectUri");
  private static final FieldPath LAST_USED = new FieldPath("lastUsedInstant|lastUsedMillis|lastUsed");
  /** Only the pool of a BasicDataSource has one. */
  private static final FieldPath LISTENER = new FieldPath("pool|_pool.swallowedExceptionListener");

  Dbcp() {
    this("commons-dbcp", ".dbcp2.PoolableConnectionFactory");
  }

  Dbcp(String name, String factory) {
    super(name, factory);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(poolRecipe(), Recipe.helper("dbcp2/PoolingDataSource" + GUARD).constructed(new Guarded()),
        Recipe.helper("dbcp2/PoolingDriver" + GUARD).constructed(new Guarded()));
  }

  static Description dbcp() {
    return onCommonsPool(JdbcPool.jdbc())
        .provesLeak()
        .reclaimable()
        .library("*.dbcp2.")
        .ownIo("*.dbcp2.Delegating")
        .leaseTimeout("maxWaitMillis")
        .keepConnection("raise maxIdle to maxTotal, or find the SQLException that breaks them")
        .outlivePeer("testOnBorrow or maxConnLifetimeMillis");
  }

  @Override
  public Description describe(Release release) {
    return dbcp()
        .under(JdbcPool.SPRING_BOOT)
        .limit("spring.datasource.dbcp2.max-total (maxTotal), and max-idle with it")
        .leaseTimeout("spring.datasource.dbcp2.max-wait-millis (maxWaitMillis)");
  }

  @Override
  protected String version(Class<?> factory) {
    return property(factory, "/META-INF/maven/org.apache.commons/commons-dbcp2/pom.properties", "version");
  }

  @Override
  protected String routeName(Object manager, Object route) throws Exception {
    return JdbcPool.routeNameOf(URL.get(manager));
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return DELEGATE.get(entry);
  }

  @Override
  protected String handleClass() {
    return GUARD;
  }

  @Override
  protected Object entryOfHandle(Object handle) throws Exception {
    return DELEGATE.get(handle);
  }

  /** A connection under a transaction manager, or borrowed straight from the pool, never had a guard to lose. */
  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    if (LISTENER.get(entry) == null || !entry.getClass().getName().endsWith(".PoolableConnection")) return true;
    Object used = LAST_USED.get(entry);
    return Fields.mayBeAfter(
        used instanceof Instant ? ((Instant) used).toEpochMilli() : LAST_USED.getLong(entry, 0), wallMillis);
  }

  /** Under a transaction manager there is no guard, and so no proof. */
  @Override
  protected boolean isReclaimable(Object manager) throws Exception {
    return !FACTORY.get(manager).getClass().getName().endsWith(".PoolableManagedConnectionFactory");
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    JdbcPool.rollBack(DELEGATE.get(entry));
    Methods.call(manager, "invalidateObject", entry);
    return true;
  }

  private static final class Guarded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object guard) throws Exception {
      Lease lease = Lease.on(DELEGATE.get(guard));
      if (lease != null) lease.watch(guard);
      return null;
    }
  }
}
