package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Client;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Notes;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Route;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/**
 * The Netty client of the AWS SDK for Java 2. A route's key is the outermost of an endpoint's pools, which wrap one
 * another. An entry is a channel, which with HTTP/2 is one stream. It can reach its response, so there is no handle.
 */
final class AwsNetty extends Client {
  private static final FieldPath ENDPOINT = new FieldPath("channelPool");
  private static final FieldPath SCHEME = new FieldPath("executeRequest.request.protocol");
  private static final FieldPath HOST = new FieldPath("executeRequest.request.host");
  private static final FieldPath PORT = new FieldPath("executeRequest.request.port");
  private static final FieldPath WRAPPED = new FieldPath("delegate|delegatePool");
  private static final FieldPath LIMIT = new FieldPath("maxConcurrency");
  private static final FieldPath TIMEOUT = new FieldPath("protocolImpl.acquireTimeoutNanos");
  private static final FieldPath API_CALL = new FieldPath("executionContext");
  private static final int MOST_WRAPPERS = 10;
  private static final Notes<String> NAMES = new Notes<>();

  /** The SDK's calls are of no interest while they go to another HTTP client. */
  private static boolean inUse;

  AwsNetty() {
    super("aws-netty");
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>(AwsNettyExchanges.recipes(this));
    Collections.addAll(recipes,
        Recipe.pool(name, "awssdk/http/nio/netty/NettyNioAsyncHttpClient")
            .constructed(new Created())
            .around("createRequestContext(*)", new Request())
            .around("close()", CommonHooks.POOL_CLOSING),
        Recipe.helper("internal/handler/BaseAsyncClientHandler").around("invoke(*,@ExecutionContext,*)", new Invoked()),
        Recipe.helper("pipeline/stages/MakeAsyncHttpRequestStage")
            .around("executeHttpRequest(*,@RequestExecutionContext)", new Attempt()));
    return recipes;
  }

  @Override
  public Description describe(Release release) {
    return new Description("response", "upstream")
        .exchanges()
        .connectsInBackground()
        .library("software.amazon.", "io.netty.")
        .routeLimit("NettyNioAsyncHttpClient's maxConcurrency")
        .leaseTimeout("connectionAcquisitionTimeout")
        .connectTimeout("connectionTimeout")
        .readTimeout("readTimeout")
        .returnLease("subscribe to the response's publisher on every path, and cancel the subscription if the body is "
            + "not wanted")
        .keepConnection("take the whole body, or ask for a range")
        .outlivePeer("connectionMaxIdleTime");
  }

  @Override
  protected String version(Class<?> client) {
    return property(client, "/META-INF/maven/software.amazon.awssdk/netty-nio-client/pom.properties", "version");
  }

  @Override
  protected String routeName(Object client, Object endpoint) {
    return NAMES.get(endpoint);
  }

  /** The pool that has the limit. */
  private static Object limiterOf(Object endpoint) throws IllegalAccessException {
    Object pool = endpoint;
    for (int i = 0; i < MOST_WRAPPERS && LIMIT.getInt(pool, 0) == 0; i++) pool = WRAPPED.get(pool);
    return pool;
  }

  @Override
  protected int routeLimit(Object client, Object endpoint) throws Exception {
    return LIMIT.getInt(limiterOf(endpoint), 0);
  }

  @Override
  protected int poolLimit(Object client) {
    return 0;
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return routeLimit == 50;
  }

  @Override
  protected Collection<?> leasedEntries(Object client) {
    return null;
  }

  /** It is asked only about entries that a pool lists. */
  @Override
  protected Object routeOf(Object channel) {
    return null;
  }

  @Override
  protected Object socketOf(Object channel) throws Exception {
    return AwsNettyExchanges.socketOf(channel);
  }

  @Override
  protected long bytesConsumed(Object channel) throws Exception {
    return AwsNettyExchanges.activity(channel) == Recorder.IDLE ? 0 : -1;
  }

  @Override
  protected int activity(Object channel, int ofSocket) throws Exception {
    return AwsNettyExchanges.activity(channel);
  }

  Route route(Object client, Object context) throws Exception {
    Object endpoint = ENDPOINT.get(context);
    if (NAMES.get(endpoint) == null) {
      NAMES.put(endpoint, new HttpOrigin(SCHEME.get(context), HOST.get(context), PORT.getInt(context, -1)).toString());
    }
    return Pool.of(this, client).route(client, endpoint);
  }

  private final class Created extends LeasewatchHook {
    @Override
    protected Object onEnter(Object client) throws Exception {
      inUse = true;
      Pool.created(AwsNetty.this, client);
      return null;
    }
  }

  private static final class Invoked extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object apiCall) {
      if (inUse) CallSite.here().keepWith(apiCall);
      return null;
    }
  }

  /** Credentials and retries move an attempt off the caller's thread. */
  private static final class Attempt extends HandOver {
    @Override
    Object callOf(Object stage, Object context) throws Exception {
      return API_CALL.get(context);
    }
  }

  private final class Request extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object client, Object context) throws Exception {
      inUse = true;
      long nanos = TIMEOUT.getLong(limiterOf(ENDPOINT.get(context)), 0);
      int timeoutMs = nanos == 0 ? Recorder.TIMEOUT_UNKNOWN : Timeouts.zeroIsUnlimited(nanos / 1_000_000);
      HandOver.takeOrHere().submit(route(client, context), timeoutMs, context);
    }
  }
}
