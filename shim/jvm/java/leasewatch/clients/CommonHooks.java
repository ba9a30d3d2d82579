package leasewatch.clients;

import leasewatch.pool.Client;
import leasewatch.pool.Pool;

/** Hooks that mean the same in every client. */
final class CommonHooks {
  private CommonHooks() {}

  static LeasewatchHook poolCreated(final Client client) {
    return new LeasewatchHook() {
      @Override
      protected Object onEnter(Object manager) throws Exception {
        Pool.created(client, manager);
        return null;
      }
    };
  }

  static final LeasewatchHook POOL_CLOSING = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager) throws Exception {
      Pool.closing(manager);
      return null;
    }
  };

  /** Around a method that takes a route first, and throws if the pool is closed. */
  static final LeasewatchHook REFUSED = new LeasewatchHook() {
    @Override
    protected void onThrow(Object state, Object manager, Object route, Throwable thrown) throws Exception {
      Pool.refused(manager, route);
    }
  };
}
