package leasewatch.clients;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import leasewatch.pool.CallSite;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** r2dbc-pool 0.9.2 and later. An entry is the driver's connection, and the handle is the pool's wrapper around it. */
final class R2dbcPool extends ReactorPoolClient {
  private static final FieldPath INNER = new FieldPath("connectionPool");
  private static final FieldPath IDLE = new FieldPath("connectionPool.idleResources");
  private static final FieldPath FACTORY = new FieldPath("factory");
  private static final FieldPath SETTINGS = new FieldPath("configuration");
  private static final FieldPath ONE_HOST = new FieldPath("singleHostConfiguration");
  private static final FieldPath HOST = new FieldPath("host|domain");
  private static final FieldPath PORT = new FieldPath("port");
  private static final FieldPath MOST_WAIT = new FieldPath("maxAcquireTime");
  private static final FieldPath ENTRY = new FieldPath("connection");
  private static final FieldPath NETWORK = new FieldPath("client.connection");
  private static final FieldPath POSTGRESQL_QUERIES = new FieldPath("client.messageSubscriber.conversations");
  private static final FieldPath POSTGRESQL_LISTENER = new FieldPath("notificationAdapter.value");
  private static final FieldPath QUEUED = new FieldPath("producerIndex");
  private static final FieldPath ANSWERED = new FieldPath("consumerIndex");
  private static final FieldPath MYSQL_ACTIVE = new FieldPath("client.requestQueue.status");
  private static final FieldPath TIMER = new FieldPath("timeout");
  private static final FieldPath TIMER_INDEX = new FieldPath("index");
  private static final int OPERATORS_TO_TIMER = 6;
  private static final Notes<Boolean> STARVING = new Notes<>();

  R2dbcPool() {
    super("r2dbc-pool");
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>(R2dbcSites.recipes());
    Collections.addAll(recipes,
        Recipe.pool(name, "r2dbc/pool/ConnectionPool").constructed(new Created()).around("create()", new Asked()),
        Recipe.helper("r2dbc/pool/PooledConnection")
            .constructed(new Wrapped())
            .around("create*(*)|beginTransaction(*)", new Used()));
    return recipes;
  }

  @Override
  public Description describe(Release release) {
    return new Description("connection", "database")
        .provesLeak()
        .connectsInBackground()
        .library("io.r2dbc.", "io.asyncer.r2dbc.", "reactor.", "io.netty.")
        .limit("maxSize")
        .leaseTimeout("maxAcquireTime")
        .connectTimeout("maxCreateConnectionTime")
        .returnLease("take the connection with Mono.usingWhen or Flux.usingWhen and Connection::close. close() does "
            + "nothing until it is subscribed to")
        .evictor("maxIdleTime and maxLifeTime do not help: neither touches a connection that is in use.")
        .outlivePeer("maxIdleTime or maxLifeTime")
        .under("org.springframework.boot.")
        .limit("spring.r2dbc.pool.max-size")
        .leaseTimeout("spring.r2dbc.pool.max-acquire-time")
        .connectTimeout("spring.r2dbc.pool.max-create-connection-time")
        .outlivePeer("spring.r2dbc.pool.max-life-time");
  }

  @Override
  protected String version(Class<?> manager) {
    String version = property(manager, "/META-INF/maven/io.r2dbc/r2dbc-pool/pom.properties", "version");
    return version == null ? null : version.replace(".RELEASE", "");
  }

  @Override
  Collection<Object> claimAll(Object manager) throws Exception {
    Object inner = INNER.get(manager);
    if (claimOn(inner) == null) {
      claim(inner, Pool.of(this, manager), nameOf(FACTORY.get(manager)));
      R2dbcSites.inUse = true;
    }
    return Collections.singleton(inner);
  }

  /** "postgresql://db:5432", or as much of that as the driver's settings show. */
  private static String nameOf(Object factory) throws IllegalAccessException {
    String type = factory.getClass().getName();
    Object settings = ONE_HOST.getOrSelf(SETTINGS.get(factory));
    if (settings == null || !type.endsWith("ConnectionFactory")) return "r2dbc";
    String driver = type.substring(type.lastIndexOf('.') + 1, type.lastIndexOf("ConnectionFactory"));
    Object host = HOST.get(settings);
    return driver.toLowerCase(Locale.ROOT)
        + (host instanceof String ? "://" + HttpOrigin.authority(host, PORT.getInt(settings, 0)) : "");
  }

  @Override
  CallSite siteOf(Object borrower) throws Exception {
    return R2dbcSites.of(borrower);
  }

  @Override
  int waitTimeout(Object manager, Object borrower) throws Exception {
    Duration most = (Duration) MOST_WAIT.get(manager);
    return most.isNegative() ? Recorder.TIMEOUT_UNLIMITED : Timeouts.zeroIsUnlimited(Math.max(most.toMillis(), 1));
  }

  /** The limit is an operator. A cancellation from further down replaces its timer with a constant. */
  @Override
  boolean cancelledByTimeout(Object manager, Object borrower) throws Exception {
    if (manager == null || waitTimeout(manager, borrower) == Recorder.TIMEOUT_UNLIMITED) return false;
    Object operator = borrower;
    for (int i = 0; i < OPERATORS_TO_TIMER && (operator = DOWNSTREAM.get(operator)) != null; i++) {
      Object timer = TIMER.get(operator);
      if (timer == null) continue;
      if (TIMER_INDEX.getLong(operator, 0) != Long.MIN_VALUE || timer instanceof Enum) return false;
      STARVING.put(manager, true);
      return true;
    }
    return false;
  }

  @Override
  protected int poolLimit(Object manager) throws Exception {
    return routeLimit(manager, INNER.get(manager));
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return poolLimit == 10;
  }

  @Override
  protected int leasedCount(Object manager) throws Exception {
    return ACQUIRED.getInt(INNER.get(manager), -1);
  }

  @Override
  protected Collection<?> idleEntries(Object manager) throws Exception {
    List<Object> entries = new ArrayList<>();
    Collection<?> references = (Collection<?>) IDLE.get(manager);
    for (Object reference : references == null ? Collections.emptyList() : references) entries.add(listed(reference));
    return entries;
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    Object socket = NettyChannels.socketOf(NETWORK.get(entry));
    return socket == null ? entry : socket;
  }

  /**
   * No thread blocks on the socket, so only a driver that is known can tell whether a query is under way. No thread
   * holds the lease either, so silence is suspect only while it starves others.
   */
  @Override
  protected int activity(Object entry, int ofSocket) throws Exception {
    Object queries = POSTGRESQL_QUERIES.get(entry);
    long asking =
        queries == null ? MYSQL_ACTIVE.getInt(entry, -1) : QUEUED.getLong(queries, 0) - ANSWERED.getLong(queries, 1);
    if (asking > 0) return Recorder.READING;
    Lease lease = asking == 0 && POSTGRESQL_LISTENER.get(entry) == null ? Lease.on(entry) : null;
    return lease != null && isStarving(lease.manager()) ? Recorder.IDLE : Recorder.UNKNOWN;
  }

  /** Whether a caller has queued or timed out since the pool was last seen with a slot free. */
  private boolean isStarving(Object manager) throws Exception {
    if (manager == null) return false;
    if (leasedCount(manager) < poolLimit(manager)) {
      STARVING.take(manager);
    } else if (WAITERS.getInt(INNER.get(manager), 0) > 0) {
      STARVING.put(manager, true);
    }
    return STARVING.get(manager) != null;
  }

  private final class Created extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      Pool.created(R2dbcPool.this, manager);
      claimAll(manager);
      return null;
    }
  }

  private final class Asked extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      claimAll(manager);
      return null;
    }
  }

  private static final class Wrapped extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handle) throws Exception {
      Lease lease = Lease.on(ENTRY.get(handle));
      if (lease != null) lease.watch(handle);
      return null;
    }
  }

  private static final class Used extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handle) throws Exception {
      Lease lease = Lease.on(ENTRY.get(handle));
      if (lease != null) CallSite.atFirstUse(lease);
      return null;
    }
  }
}
