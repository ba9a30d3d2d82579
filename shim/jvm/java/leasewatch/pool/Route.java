package leasewatch.pool;

/** One route of one pool. It refers weakly to the client's own key for the route. */
public final class Route extends WeakMap.Entry {
  final Pool pool;
  /** The table may give the record of a quiet route to another, and the id is then stale. */
  volatile int id;

  Route(Pool pool, Object manager, Object key) throws Exception {
    super(key, pool.routes.hash(key), pool.routes);
    this.pool = pool;
    enter(manager, key);
  }

  private void enter(Object manager, Object key) throws Exception {
    byte[] address = Stacks.utf8(pool.client.routeName(manager, key));
    id = Recorder.route(pool.id, address, hash, Stacks.utf8(pool.client.chosenName(manager)));
    readLimits(manager);
  }

  /** True if it had gone stale, and has a record again. */
  boolean renew() {
    Object manager = pool.get();
    Object key = get();
    if (manager == null || key == null || Recorder.isCurrent(id)) return false;
    try {
      enter(manager, key);
    } catch (Exception unreadable) {
      LeasewatchHook.faults++;
    }
    return true;
  }

  void readLimits(Object manager) throws Exception {
    Object key = get();
    if (key == null) return;
    int routeLimit = pool.client.routeLimit(manager, key);
    int poolLimit = pool.client.poolLimit(manager);
    Recorder.setLimits(id, routeLimit, poolLimit, pool.client.isDefaultLimit(routeLimit, poolLimit));
  }
}
