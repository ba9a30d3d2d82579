package leasewatch.clients;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import leasewatch.pool.CallSite;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/**
 * Reactor Netty 1.0.39 and later, as under WebClient and Spring Cloud Gateway. The manager is a ConnectionProvider,
 * which has an inner pool for each address. A channel can reach its response, so there is no handle.
 */
class ReactorNetty extends ReactorPoolClient {
  private static final FieldPath INNER_POOLS = new FieldPath("channelPools");
  private static final FieldPath ADDRESS = new FieldPath("holder");
  private static final FieldPath TARGET = new FieldPath("toURI");
  private static final FieldPath SCHEME = new FieldPath("scheme");
  private static final FieldPath HOST = new FieldPath("host");
  private static final FieldPath PORT = new FieldPath("port");
  private static final FieldPath CONFIG = new FieldPath("poolConfig.allocator.callback.arg$1.config");
  private static final FieldPath PROTOCOLS = new FieldPath("_protocols");
  private static final FieldPath TLS = new FieldPath("sslProvider");
  private static final int HTTP_1_ONLY = 0b100;
  private static final int GLOBAL_LIMIT = 500;
  private static final String GATEWAY = "org.springframework.cloud.gateway.";
  private static final String GATEWAY_SETTING = "the gateway's httpclient.";

  ReactorNetty() {
    this("reactor-netty");
  }

  ReactorNetty(String name) {
    super(name);
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>(ReactorSites.recipes());
    recipes.addAll(ReactorRequest.recipes());
    recipes.add(provider("netty/resources/DefaultPooledConnectionProvider"));
    return recipes;
  }

  final Recipe provider(String providerClass) {
    return Recipe.pool(name, providerClass)
        .constructed(CommonHooks.poolCreated(this))
        .around("createDisposableAcquire(TransportConfig,@ConnectionObserver,long,@InstrumentedPool,*)", new Acquire());
  }

  @Override
  public Description describe(Release release) {
    return new Description("response", "upstream")
        .exchanges()
        .connectsInBackground()
        .library("reactor.", "io.netty.")
        .routeLimit("ConnectionProvider's maxConnections")
        .leaseTimeout("ConnectionProvider's pendingAcquireTimeout")
        .connectTimeout("ChannelOption.CONNECT_TIMEOUT_MILLIS")
        .handshakeTimeout("SslProvider's handshakeTimeout")
        .readTimeout("HttpClient's responseTimeout")
        .returnLease("subscribe to the body on every path, or use response, responseSingle or responseContent, which "
            + "release it for you")
        .keepConnection("drain a body that is not wanted, and do not cancel it")
        .evictor("maxIdleTime and maxLifeTime do not help: neither touches a connection that is in use.")
        .outlivePeer("ConnectionProvider's maxIdleTime")
        .under("org.springframework.web.reactive.function.client.")
        .returnLease("subscribe to the body or to releaseBody() on every path, or use exchangeToMono or "
            + "retrieve().bodyToMono, which do so for you. exchange() and toEntityFlux do not")
        .under(GATEWAY)
        .returnLease("in a filter that replaces or drops the response, dispose of the connection in "
            + "CLIENT_RESPONSE_CONN_ATTR or subscribe to its body")
        .routeLimit(GATEWAY_SETTING + "pool.max-connections")
        .leaseTimeout(GATEWAY_SETTING + "pool.acquire-timeout")
        .connectTimeout(GATEWAY_SETTING + "connect-timeout")
        .readTimeout(GATEWAY_SETTING + "response-timeout")
        .outlivePeer(GATEWAY_SETTING + "pool.max-idle-time")
        .everywhere();
  }

  @Override
  protected final String version(Class<?> provider) {
    return Manifests.version(provider, "reactor-netty");
  }

  @Override
  protected final int poolLimit(Object provider) {
    return 0;
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return routeLimit == GLOBAL_LIMIT || routeLimit == 2 * Math.max(Runtime.getRuntime().availableProcessors(), 8);
  }

  @Override
  final Collection<Object> claimAll(Object provider) throws Exception {
    List<Object> counted = new ArrayList<>();
    for (Map.Entry<?, ?> entry : ((Map<?, ?>) INNER_POOLS.get(provider)).entrySet()) {
      Object inner = undecorated(entry.getValue());
      Object config = CONFIG.get(inner);
      if (claimOn(inner) == null) {
        boolean suppliesStreams = PROTOCOLS.getInt(config, HTTP_1_ONLY) != HTTP_1_ONLY;
        claim(inner, suppliesStreams ? null : Pool.of(this, provider), nameOf(ADDRESS.get(entry.getKey()), config));
      }
      if (claimOn(inner).manager() != null) counted.add(inner);
    }
    return counted;
  }

  private static String nameOf(Object address, Object config) throws IllegalAccessException {
    if (!(address instanceof InetSocketAddress)) return "unix";
    InetSocketAddress peer = (InetSocketAddress) address;
    if (PROTOCOLS.get(config) == null) return HttpOrigin.authority(peer.getHostString(), peer.getPort());
    return new HttpOrigin(TLS.get(config) != null ? "https" : "http", peer.getHostString(), peer.getPort()).toString();
  }

  @Override
  final CallSite siteOf(Object borrower) throws Exception {
    ReactorRequest request = ReactorRequest.of(borrower);
    return request == null ? CallSite.here() : request.site;
  }

  @Override
  void granted(Lease lease, Object borrower, Object reference) throws Exception {
    ReactorRequest.granted(ReactorRequest.of(borrower), lease, POOLABLE.get(reference));
    super.granted(lease, borrower, reference);
  }

  @Override
  final void returned(Object entry) {
    super.returned(entry);
    ReactorRequest.granted(null, null, entry);
  }

  @Override
  final void discarding(Object entry) throws Exception {
    Lease lease = Lease.on(entry);
    try {
      if (lease != null) ReactorRequest.explainClose(lease, entry);
    } finally {
      super.discarding(entry);
    }
  }

  /** A provider makes a new inner pool for the next call. */
  @Override
  final void disposing(Object provider) {}

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return NettyChannels.socketOf(entry);
  }

  /** What arrives for a body with no subscriber, or for another stream, is no progress of the caller's. */
  @Override
  protected final long bytesConsumed(Object entry) throws Exception {
    return ReactorRequest.activity(entry) == Recorder.IDLE ? 0 : -1;
  }

  @Override
  protected final int activity(Object entry, int ofSocket) throws Exception {
    return ReactorRequest.activity(entry);
  }

  @Override
  protected final boolean isInExchange(Object entry) throws Exception {
    return ReactorRequest.awaitsResponse(entry);
  }

  private final class Acquire extends LeasewatchHook {
    @Override
    protected Object onEnter(Object provider, Object observer, Object decorated) throws Exception {
      Object inner = undecorated(decorated);
      if (claimOn(inner) != null) return null;
      Object target = TARGET.get(ReactorRequest.handlerOf(observer));
      if (observer.getClass().getName().endsWith("$DelegatingConnectionObserver")) {
        claim(inner, null, null);
      } else if (target == null) {
        claimAll(provider);
      } else {
        claim(inner, Pool.of(ReactorNetty.this, provider),
            new HttpOrigin(SCHEME.get(target), HOST.get(target), PORT.getInt(target, -1)).toString());
      }
      return null;
    }
  }
}
