package leasewatch.clients;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.Connects;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Route;
import leasewatch.weave.Recipe;

/** commons-pool2 2.4.2 and later. It owns the pools that no other adapter knows, and has the hooks for all. */
final class CommonsPool extends ObjectPool {
  private static final FieldPath IDLE = new FieldPath("idleObjects.count");
  private static final FieldPath MAX_IDLE = new FieldPath("maxIdle");
  private static final int MOST_SEARCHES_PER_SECOND = 200;

  private long searchSecond;
  private int searches;

  CommonsPool() {
    super("commons-pool2", "");
  }

  @Override
  public List<Recipe> recipes() {
    return Collections.singletonList(poolRecipe()
            .around("borrowObject(Duration)|borrowObject(long)", new BorrowFromOwner())
            .around("returnObject(Object)", new Return())
            .around("destroy(PooledObject,*)", new Destroy())
            .beforeCall("create(*)", "makeObject()", new Making())
            .afterCall("create(*)", "makeObject()", new Made())
            .around("create(*)", new NotMade())
            .around("close()", CommonHooks.POOL_CLOSING));
  }

  @Override
  public Description describe(Release release) {
    Description description = onCommonsPool(new Description("object", "server"));
    String made = release.library == null ? "java." : madeBy(release.library).getName();
    if (!made.startsWith("java.") && !made.startsWith("[")) description.ownIo(made + '.');
    return description.returnLease("call returnObject, or invalidateObject, in a finally block")
        .keepConnection("raise maxIdle to maxTotal, or find out why objects are invalidated");
  }

  @Override
  protected String version(Class<?> factory) {
    return property(factory, "/META-INF/maven/org.apache.commons/commons-pool2/pom.properties", "version");
  }

  @Override
  protected String routeName(Object manager, Object route) throws Exception {
    return madeBy(libraryClass(manager)).getTypeName().replace('$', '.').replace("[]", "-array");
  }

  /** The class that a factory says it makes, or else its own. There may be no object yet. */
  private static Class<?> madeBy(Class<?> factory) {
    for (Class<?> type = factory; type != null; type = type.getSuperclass()) {
      List<Type> parents = new ArrayList<>(Arrays.asList(type.getGenericInterfaces()));
      parents.add(type.getGenericSuperclass());
      for (Type parent : parents) {
        if (!(parent instanceof ParameterizedType)) continue;
        ParameterizedType generic = (ParameterizedType) parent;
        Type made = generic.getActualTypeArguments()[0];
        if (made instanceof ParameterizedType) made = ((ParameterizedType) made).getRawType();
        if (made instanceof Class && generic.getRawType().getTypeName().endsWith("PooledObjectFactory")) {
          return (Class<?>) made;
        }
      }
    }
    return factory;
  }

  /** A search takes tens of microseconds, which a pool that churns through cheap objects must not pay for each. */
  @Override
  protected synchronized Object socketOf(Object entry) {
    long second = System.nanoTime() / 1_000_000_000;
    if (second != searchSecond) searches = 0;
    searchSecond = second;
    return ++searches <= MOST_SEARCHES_PER_SECOND ? entry : NO_SOCKET;
  }

  private static final class BorrowFromOwner extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object duration, long millis) throws Exception {
      // Where there are both overloads, the one with a number only calls the other.
      if (duration == null && MAX_WAIT.get(manager) != null) return null;
      ObjectPool owner = ownerOf(manager);
      Pool pool = Pool.of(owner, manager);
      if (pool == null || pool.isClosed()) {
        Pool.refused(manager, ROUTE);
        return null;
      }
      return Lease.waiting(pool.route(manager, ROUTE), owner.waitTimeout(manager, duration, millis));
    }

    @Override
    protected void onReturn(Object lease, Object manager, Object entry) throws Exception {
      if (lease != null) ((Lease) lease).granted(entry, null);
    }

    @Override
    protected void onThrow(Object lease, Object manager, Throwable thrown) throws Exception {
      if (lease != null) ((Lease) lease).gaveUp(ownerOf(manager).isWaitTimeout(thrown));
    }
  }

  /** The pool refuses an object that is not its own, and destroys one that would be more than maxIdle. */
  private static final class Return extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry) throws Exception {
      Lease lease = Lease.on(entry);
      if (lease == null || lease.manager() != manager) return null;
      int maxIdle = MAX_IDLE.getInt(manager, -1);
      boolean kept = maxIdle < 0 || IDLE.getInt(manager, 0) < maxIdle;
      lease.release(kept, kept ? 0 : Recorder.OVERFLOW);
      return null;
    }
  }

  private static final class Destroy extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object pooled) throws Exception {
      Object entry = OBJECT.get(pooled);
      Lease lease = Fields.isNamed(STATE.get(pooled), "ABANDONED") ? Lease.on(entry) : null;
      if (lease != null) lease.takenBack(Recorder.EXPIRED);
      Lease.entryClosed(entry);
      return null;
    }
  }

  /** An attempt to make an object. A factory may borrow from another pool, so attempts can nest. */
  private static final class Attempt {
    /** The factory is called in the middle of a method, where hooks have no state. */
    static final ThreadLocal<Attempt> CURRENT = new ThreadLocal<>();

    final Attempt outer = CURRENT.get();
    final Object manager;
    final Route route;

    Attempt(Object manager, Route route) {
      this.manager = manager;
      this.route = route;
    }

    /** Null unless this thread was making an object for this pool. */
    static Route end(Object manager) {
      Attempt attempt = CURRENT.get();
      if (attempt == null || attempt.manager != manager) return null;
      CURRENT.set(attempt.outer);
      return attempt.route;
    }
  }

  private static final class Making extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      Pool pool = Pool.known(ownerOf(manager), manager);
      if (pool == null) return null;
      Route route = pool.route(manager, ROUTE);
      Attempt.CURRENT.set(new Attempt(manager, route));
      Connects.began(route);
      return null;
    }
  }

  private static final class Made extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      Route route = Attempt.end(manager);
      if (route != null) Connects.succeeded(route);
      return null;
    }
  }

  private static final class NotMade extends LeasewatchHook {
    @Override
    protected void onThrow(Object state, Object manager, Throwable thrown) throws Exception {
      Route route = Attempt.end(manager);
      if (route != null) Connects.failed(route, thrown);
    }
  }
}
