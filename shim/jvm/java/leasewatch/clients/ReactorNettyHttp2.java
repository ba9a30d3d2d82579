package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/**
 * Reactor Netty's pool of HTTP/2 streams. A lease is a stream, and its entry is the pool's reference. While a
 * connection is not known to speak HTTP/2, the entry is that connection: if it never does, this pool lets go at once
 * and the request keeps it.
 */
final class ReactorNettyHttp2 extends ReactorNetty {
  private static final FieldPath CONNECTION = new FieldPath("slot.connection");
  private static final FieldPath MULTIPLEXER = new FieldPath("slot.http2MultiplexHandlerCtx");
  private static final FieldPath STREAMS = new FieldPath("totalMaxConcurrentStreams");
  private static final FieldPath PERMITS = new FieldPath("poolConfig.allocationStrategy.permits");
  private static final FieldPath OWN_PERMITS = new FieldPath("poolConfig.allocationStrategy.delegate.permits");

  ReactorNettyHttp2() {
    super("reactor-netty-http2");
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(provider("http/client/Http2ConnectionProvider"),
        Recipe.helper("http/client/Http2Pool")
            .around("doAcquire(*)", new ReactorBorrowers.Acquire())
            .around("destroyPoolable(*)", new StreamEnded()),
        ReactorBorrowers.recipe("http/client/Http2Pool$Borrower"));
  }

  @Override
  public Description describe(Release release) {
    return super.describe(release).routeLimit(
        "the total of streams (maxConnections times each connection's maxConcurrentStreams)");
  }

  /** Each connection that is yet to be opened is taken to allow as many streams as the open ones do. */
  @Override
  protected int routeLimit(Object provider, Object inner) throws Exception {
    long connections = super.routeLimit(provider, inner);
    long open = connections - OWN_PERMITS.getInt(inner, PERMITS.getInt(inner, 0));
    long streams = Math.max(connections, open <= 0 ? 0 : STREAMS.getLong(inner, 0) / open * connections);
    return streams >= Integer.MAX_VALUE ? 0 : (int) streams;
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return false;
  }

  @Override
  void granted(Lease lease, Object borrower, Object reference) throws Exception {
    boolean multiplexed = MULTIPLEXER.get(reference) != null;
    Object entry = multiplexed ? reference : NettyChannels.innermost(CONNECTION.get(reference));
    ReactorRequest request = ReactorRequest.of(borrower);
    if (request != null) request.multiplexed = multiplexed;
    ReactorRequest.granted(request, lease, reference, entry);
    lease.granted(entry, null);
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return NettyChannels.socketOf(CONNECTION.getOrSelf(entry));
  }

  @Override
  protected String leaseClass() {
    return null;
  }

  private static final class StreamEnded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object inner, Object reference) throws Exception {
      ReactorRequest request = ReactorRequest.on(reference);
      boolean upgraded = Lease.on(reference) == null && request != null && request.multiplexed;
      Streams.end(upgraded ? NettyChannels.innermost(CONNECTION.get(reference)) : reference);
      return null;
    }
  }
}
