package leasewatch.pool;

/** One route of one pool. It refers weakly to the client's own key for the route. */
public final class Route extends WeakMap.Entry {
  final Pool pool;
  final int id;

  Route(Pool pool, Object key, int id) {
    super(key, pool.routes.hash(key), pool.routes);
    this.pool = pool;
    this.id = id;
  }

  void readLimits(Object manager) throws Exception {
    Object key = get();
    if (key == null) return;
    int routeLimit = pool.client.routeLimit(manager, key);
    int poolLimit = pool.client.poolLimit(manager);
    Recorder.setLimits(id, routeLimit, poolLimit, pool.client.isDefaultLimit(routeLimit, poolLimit));
  }
}
