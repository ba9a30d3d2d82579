package leasewatch.clients;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** c3p0 0.9.5.5 and later, with one pool for each database user. An entry keeps its handle, so no leak is proven. */
final class C3p0 extends JdbcPool {
  private static final String POOL_CLASS = "/impl/C3P0PooledConnectionPool";
  private static final FieldPath CONNECTION = new FieldPath("physicalConnection");
  private static final FieldPath CHECKED_OUT_AT = new FieldPath("checkout_time");
  private static final FieldPath MANAGER = new FieldPath("this$0");
  private static final FieldPath BROKEN = new FieldPath("broken");
  private static final FieldPath ENTRIES = new FieldPath("rp.managed");
  private static final FieldPath IDLE = new FieldPath("rp.unused");
  private static final FieldPath WAITERS = new FieldPath("rp.acquireWaiters.map.size");
  private static final FieldPath LIMIT = new FieldPath("rp.max");
  private static final FieldPath URL = new FieldPath("rp.mgr.val$cpds.nestedDataSource.jdbcUrl|url");
  private static final FieldPath TIMEOUT = new FieldPath("checkoutTimeout");
  private static final FieldPath CAUSE = new FieldPath("cause");

  C3p0() {
    super("c3p0", 15);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, POOL_CLASS)
                             .constructed(CommonHooks.poolCreated(this))
                             .around("checkoutPooledConnection()", new Borrow())
                             .around("checkinPooledConnection(PooledConnection)", RETURNED)
                             .around("close(boolean)", CommonHooks.POOL_CLOSING),
        Recipe.helper(POOL_CLASS + "$1PooledConnectionResourcePoolManager")
            .around("acquireResource()",
                new Connect() {
                  @Override
                  Object managerOf(Object self) throws Exception {
                    return MANAGER.get(self);
                  }
                }),
        Recipe.helper("/resourcepool/BasicResourcePool")
            .around("excludeResource(Object)", DISCARDED)
            .around("removeResource(Object,boolean)", new Remove()));
  }

  @Override
  public Description describe(Release release) {
    return jdbc()
        .connectsInBackground()
        .reclaimsByAge()
        .library("com.mchange.", "*.v2.c3p0.", "*.v2.resourcepool.")
        .ownIo("*.c3p0.impl.NewProxy")
        .limit("maxPoolSize")
        .leaseTimeout("checkoutTimeout")
        .evictor("maxIdleTime and maxConnectionAge do not help: neither touches a connection that is checked out.")
        .outlivePeer("maxIdleTime or idleConnectionTestPeriod");
  }

  /** From a class of constants, since later jars do not have it anywhere else. */
  @Override
  protected String version(Class<?> manager) {
    String constants = manager.getName().replace("impl.C3P0PooledConnectionPool", "subst.C3P0Substitutions");
    try {
      return (String) Class.forName(constants, true, manager.getClassLoader()).getField("VERSION").get(null);
    } catch (ReflectiveOperationException missing) {
      return null;
    }
  }

  @Override
  Object url(Object manager) throws Exception {
    return URL.get(manager);
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return LIMIT.getInt(manager, 0);
  }

  @Override
  int waitTimeout(Object manager, Object argument, long number) throws Exception {
    return Timeouts.zeroIsUnlimited(TIMEOUT.getInt(manager, 0));
  }

  @Override
  boolean isWaitTimeout(Throwable thrown) throws Exception {
    return CAUSE.getOrSelf(thrown).getClass().getName().endsWith(".resourcepool.TimeoutException");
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
    Map<?, ?> cards = (Map<?, ?>) ENTRIES.get(manager);
    if (cards == null) return null;
    List<Object> leased = new ArrayList<>();
    try {
      for (Map.Entry<?, ?> card : cards.entrySet()) {
        if (CHECKED_OUT_AT.getLong(card.getValue(), 0) > 0) leased.add(card.getKey());
      }
    } catch (ConcurrentModificationException changing) {
      return null;
    }
    return leased;
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    return Chains.items(IDLE.get(manager));
  }

  /** A working pool removes an entry that is checked out only for unreturnedConnectionTimeout. */
  private static final class Remove extends LeasewatchHook {
    @Override
    protected Object onEnter(Object resources, Object entry) throws Exception {
      Lease lease = Lease.on(entry);
      if (lease != null && Boolean.FALSE.equals(BROKEN.get(resources))) lease.takenBack(Recorder.EXPIRED);
      Lease.entryClosed(entry);
      return null;
    }
  }
}
