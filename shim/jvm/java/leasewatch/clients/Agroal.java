package leasewatch.clients;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TransferQueue;
import java.util.concurrent.locks.AbstractQueuedLongSynchronizer;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Pool;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/**
 * Agroal 1.16 and later. Within a transaction, getConnection() only wraps the entry again and the transaction's end
 * returns it. So a lease begins where an entry is really taken, and ends where its state changes.
 */
final class Agroal extends JdbcPool {
  private static final FieldPath ENTRY = new FieldPath("handler");
  private static final FieldPath WRAPPED = new FieldPath("wrappedConnection");
  private static final FieldPath CONNECTION = new FieldPath("connection");
  private static final FieldPath STATE = new FieldPath("state");
  private static final FieldPath ENLISTED = new FieldPath("enlisted");
  private static final FieldPath XA = new FieldPath("xaResource");
  private static final FieldPath MANAGER = new FieldPath("connectionPool|this$0");
  private static final FieldPath ENTRIES = new FieldPath("allConnections.data");
  private static final FieldPath QUEUE = new FieldPath("handlerTransferQueue|synchronizer");
  private static final FieldPath LIMIT = new FieldPath("configuration.this$0.maxSize");
  private static final FieldPath TIMEOUT = new FieldPath("configuration.this$0.acquisitionTimeout");
  private static final FieldPath URL = new FieldPath("connectionFactory.configuration.this$0.jdbcUrl");
  private static final FieldPath MESSAGE = new FieldPath("detailMessage");

  /** The library has no default limit. */
  Agroal() {
    super("agroal", -1);
  }

  @Override
  public List<Recipe> recipes() {
    Connect inTask = new Connect() {
      @Override
      Object managerOf(Object task) throws Exception {
        return MANAGER.get(task);
      }
    };
    return Arrays.asList(Recipe.pool(name, "agroal/pool/ConnectionPool")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("handlerFromSharedCache()", new Borrow())
                             .around("removeFromPool(ConnectionHandler)", DISCARDED)
                             .around("beforeAcquire()", refused(MANAGER))
                             .around("close()", CommonHooks.POOL_CLOSING)
                             .around("createAndPoolConnection()", new Connect())
                             .optional(),
        Recipe.helper("agroal/pool/ConnectionPool$CreateConnectionTask").around("call()", inTask),
        Recipe.helper("agroal/pool/ConnectionHandler")
            .around("connectionWrapper()", new HandOut())
            .around("release()|setState(ConnectionHandler$State,@ConnectionHandler$State)", new CheckIn()));
  }

  @Override
  public Description describe(Release release) {
    return jdbc()
        .provesLeak()
        .reclaimable()
        .library("io.agroal.", "*.agroal.pool.")
        .ownIo("*.agroal.pool.wrapper.")
        .limit("maxSize")
        .leaseTimeout("acquisitionTimeout")
        .evictor("leakTimeout does not help: it only writes a warning.")
        .outlivePeer("maxLifetime or validationTimeout")
        .under("io.quarkus.")
        .limit("quarkus.datasource.jdbc.max-size (maxSize)")
        .leaseTimeout("quarkus.datasource.jdbc.acquisition-timeout (acquisitionTimeout)")
        .outlivePeer("quarkus.datasource.jdbc.max-lifetime (maxLifetime)");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/META-INF/maven/io.agroal/agroal-pool/pom.properties", "version");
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
    return Fields.timeoutOf((Duration) TIMEOUT.get(manager));
  }

  /** It is a plain SQLException. */
  @Override
  boolean isWaitTimeout(Throwable thrown) throws Exception {
    String message = (String) MESSAGE.get(thrown);
    return message != null && message.contains("cquisition timeout");
  }

  @Override
  int waiters(Object manager) throws Exception {
    Object queue = QUEUE.get(manager);
    if (queue instanceof TransferQueue) return ((TransferQueue<?>) queue).getWaitingConsumerCount();
    return queue instanceof AbstractQueuedLongSynchronizer ? ((AbstractQueuedLongSynchronizer) queue).getQueueLength()
                                                           : -1;
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return CONNECTION.get(entry);
  }

  @Override
  protected Collection<?> leasedEntries(Object manager) throws Exception {
    return entries(manager, "CHECKED_OUT");
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    return entries(manager, "CHECKED_IN");
  }

  private static Collection<?> entries(Object manager, String state) throws Exception {
    Object[] all = (Object[]) ENTRIES.get(manager);
    if (all == null) return null;
    List<Object> entries = new ArrayList<>();
    for (Object entry : all) {
      if (Fields.isNamed(STATE.get(entry), state)) entries.add(entry);
    }
    return entries;
  }

  /** Then no handle is needed to return it. */
  private static boolean isEnlisted(Object entry) throws Exception {
    return !Boolean.FALSE.equals(ENLISTED.get(entry));
  }

  @Override
  protected String handleClass() {
    return "agroal.pool.wrapper.ConnectionWrapper";
  }

  /** A closed handle still refers to its entry. */
  @Override
  protected Object entryOfHandle(Object handle) throws Exception {
    Object entry = ENTRY.get(handle);
    return WRAPPED.get(handle) == CONNECTION.get(entry) && !isEnlisted(entry) ? entry : null;
  }

  /** An entry has no stamp, but the hooks see each later handle. XA recovery leases an entry with no handle. */
  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    Pool pool = Pool.known(this, MANAGER.get(entry));
    return pool == null || !pool.isHooked() || isEnlisted(entry) || XA.get(entry) != null;
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    rollBack(CONNECTION.get(entry));
    Methods.call(entry, "setFlushOnly");
    Methods.call(manager, "returnConnectionHandler", entry);
    return true;
  }

  /** An entry from the thread's own cache is first seen here. */
  private final class HandOut extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object entry, Object handle) throws Exception {
      Lease lease = Lease.on(entry);
      if (lease == null) lease = grantWithoutWait(MANAGER.get(entry), entry);
      if (lease != null && !isEnlisted(entry)) lease.watch(handle);
    }
  }

  /** Old releases name the new state. An entry that is to be flushed does not become idle. */
  private static final class CheckIn extends LeasewatchHook {
    @Override
    protected Object onEnter(Object entry, Object newState) throws Exception {
      Lease lease = newState == null || Fields.isNamed(newState, "CHECKED_IN") ? Lease.on(entry) : null;
      if (lease != null) lease.release(Fields.isNamed(STATE.get(entry), "CHECKED_OUT"), 0);
      return null;
    }
  }
}
