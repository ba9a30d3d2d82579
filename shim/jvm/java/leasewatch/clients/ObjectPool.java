package leasewatch.clients;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CopyOnWriteArrayList;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/**
 * A user of commons-pool2's GenericObjectPool, known by the pool's factory. The entry is the pooled object, which the
 * pool always keeps. CommonsPool has the hooks for all such adapters, so that a lease pays for one set.
 */
abstract class ObjectPool extends BlockingPool {
  static final String POOL_CLASS = "/pool2/impl/GenericObjectPool";
  /** For socketOf(): an entry that is open, with no socket to look into. */
  static final Object NO_SOCKET = new Object();
  static final FieldPath FACTORY = new FieldPath("factory");
  static final FieldPath OBJECT = new FieldPath("object");
  static final FieldPath STATE = new FieldPath("state");
  static final FieldPath MAX_WAIT = new FieldPath("maxWaitDuration|maxWait");
  private static final FieldPath ALL = new FieldPath("allObjects");
  private static final FieldPath LIMIT = new FieldPath("maxTotal");
  private static final FieldPath BLOCKS = new FieldPath("blockWhenExhausted");
  private static final FieldPath NOT_EMPTY = new FieldPath("idleObjects.notEmpty");

  /** All of them are made when the pool's class loads, since each has a recipe for it. */
  private static final List<ObjectPool> ADAPTERS = new CopyOnWriteArrayList<>();
  private static final ClassValue<ObjectPool> BY_FACTORY = new ClassValue<ObjectPool>() {
    @Override
    protected ObjectPool computeValue(Class<?> factory) {
      ObjectPool closest = null;
      for (ObjectPool adapter : ADAPTERS) {
        if (adapter.libraryFactory(factory) == null) continue;
        if (closest == null || adapter.factories[0].length() > closest.factories[0].length()) closest = adapter;
      }
      return closest;
    }
  };

  private final String[] factories;

  /** `factories` are ends of class names. Of two adapters that match, the one with the longer first name wins. */
  ObjectPool(String name, String... factories) {
    super(name, 8);
    this.factories = factories;
    ADAPTERS.add(this);
  }

  static ObjectPool ownerOf(Object manager) throws Exception {
    return BY_FACTORY.get(FACTORY.get(manager).getClass());
  }

  private Class<?> libraryFactory(Class<?> factory) {
    for (Class<?> type = factory; type != null; type = type.getSuperclass()) {
      for (String end : factories) {
        if (type.getName().endsWith(end)) return type;
      }
    }
    return null;
  }

  Recipe poolRecipe() {
    return Recipe.pool(name, POOL_CLASS).constructed(CommonHooks.poolCreated(this));
  }

  @Override
  public List<Recipe> recipes() {
    return Collections.singletonList(poolRecipe());
  }

  @Override
  protected final boolean owns(Object manager) throws Exception {
    return FACTORY.get(manager) != null && ownerOf(manager) == this;
  }

  @Override
  protected Class<?> libraryClass(Object manager) throws Exception {
    return libraryFactory(FACTORY.get(manager).getClass());
  }

  /** Adds what is true of every such pool. */
  static Description onCommonsPool(Description description) {
    return description.blocksThread()
        .reclaimsByAge()
        .library("*.pool2.")
        .limit("maxTotal (and maxIdle with it)")
        .leaseTimeout("maxWait")
        .evictor("The evictor does not help: it looks only at what is idle.")
        .outlivePeer("testWhileIdle or minEvictableIdleDuration, with timeBetweenEvictionRuns");
  }

  @Override
  protected final int poolLimit(Object manager) throws Exception {
    return Math.max(LIMIT.getInt(manager, 0), 0);
  }

  /**
   * A negative wait is unlimited. A pool that does not block refuses at once, and in one with no limit nobody waits.
   */
  @Override
  final int waitTimeout(Object manager, Object duration, long millis) throws Exception {
    if (Boolean.FALSE.equals(BLOCKS.get(manager))) return 1;
    if (LIMIT.getInt(manager, 0) < 0) return Recorder.TIMEOUT_UNKNOWN;
    if (duration == null) return millis == 0 ? 1 : Timeouts.zeroIsUnlimited(millis);
    return ((Duration) duration).isZero() ? 1 : Fields.timeoutOf((Duration) duration);
  }

  /** The same class is thrown for a new object that fails its validation. */
  @Override
  final boolean isWaitTimeout(Throwable thrown) {
    String message = thrown.getClass() == NoSuchElementException.class ? thrown.getMessage() : null;
    return message != null && (message.startsWith("Timeout waiting") || message.startsWith("Pool exhausted"));
  }

  @Override
  final int waiters(Object manager) throws Exception {
    return Chains.waitersOn(NOT_EMPTY.get(manager));
  }

  @Override
  protected final Collection<?> leasedEntries(Object manager) throws Exception {
    return entries(manager, "ALLOCATED");
  }

  @Override
  protected final Collection<?> idleEntries(Object manager) throws Exception {
    return entries(manager, "IDLE");
  }

  private static Collection<?> entries(Object manager, String wanted) throws Exception {
    Map<?, ?> all = (Map<?, ?>) ALL.get(manager);
    if (all == null) return null;
    // A pooled object may have an equals() of its own.
    Collection<Object> entries = Collections.newSetFromMap(new IdentityHashMap<Object, Boolean>());
    for (Object pooled : all.values()) {
      Object entry = OBJECT.get(pooled);
      if (entry == null) return null;
      if (Fields.isNamed(STATE.get(pooled), wanted)) entries.add(entry);
    }
    return entries;
  }
}
