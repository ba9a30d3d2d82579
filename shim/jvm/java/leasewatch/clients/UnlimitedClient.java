package leasewatch.clients;

import leasewatch.pool.Client;

/**
 * An HTTP client that opens a connection whenever it has none idle, so that nobody queues. Its keys are HttpOrigins.
 */
abstract class UnlimitedClient extends Client {
  UnlimitedClient(String name) {
    super(name);
  }

  @Override
  protected final String routeName(Object manager, Object origin) {
    return origin.toString();
  }

  @Override
  protected final int routeLimit(Object manager, Object origin) {
    return 0;
  }

  @Override
  protected final int poolLimit(Object manager) {
    return 0;
  }

  @Override
  protected final boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return false;
  }

  /** It first opens or tests the connection. */
  @Override
  protected final boolean handsOutAtOnce() {
    return false;
  }
}
