package leasewatch.clients;

import leasewatch.pool.Lease;
import leasewatch.pool.Pool;

/** For a pool that has a way to a lease which passes no borrowing method. */
final class Grants {
  private Grants() {}

  /** Null if there is no room, or the manager is not a pool of this adapter. */
  static Lease withoutWait(BlockingPool adapter, Object manager, Object entry) throws Exception {
    Pool pool = Pool.known(adapter, manager);
    if (pool == null) return null;
    Lease lease = Lease.waiting(pool.route(manager, BlockingPool.ROUTE), adapter.waitTimeout(manager, null, -1));
    if (lease != null) lease.granted(entry, null);
    return lease;
  }
}
