package leasewatch.clients;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import leasewatch.pool.CallSite;
import leasewatch.pool.Client;
import leasewatch.pool.Connects;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Pool;
import leasewatch.pool.Release;
import leasewatch.pool.Route;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/**
 * Jetty's HttpClient, 9.4 to 12. A route is a destination, and an entry is an HttpChannel: one for each HTTP/1.1
 * connection, and one for each stream otherwise. The exchange can reach its listener, so there is no handle.
 */
final class JettyClient extends Client {
  private static final FieldPath CLIENT = new FieldPath("client");
  private static final FieldPath DESTINATION = new FieldPath("_destination|destination");
  private static final FieldPath DESTINATIONS = new FieldPath("destinations");
  private static final FieldPath SCHEME = new FieldPath("origin.scheme");
  private static final FieldPath HOST = new FieldPath("origin.address.host");
  private static final FieldPath PORT = new FieldPath("origin.address.port");
  private static final FieldPath LIMIT = new FieldPath("maxConnectionsPerDestination");
  private static final FieldPath QUEUE = new FieldPath("exchanges");
  private static final FieldPath QUEUE_SIZE = new FieldPath("_size");
  private static final FieldPath ENTRIES = new FieldPath("connectionPool.pool.entries");
  private static final FieldPath HELD_ENTRY = new FieldPath("_weak");
  private static final FieldPath CONNECTION = new FieldPath("pooled");
  private static final FieldPath CHANNEL = new FieldPath("channel");
  private static final FieldPath CONVERSATION = new FieldPath("request.conversation");
  private static final FieldPath TIMEOUT = new FieldPath("request.timeout");
  private static final FieldPath POOL_DESTINATION = new FieldPath("this$0.destination");

  JettyClient() {
    super("jetty-client");
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>();
    LeasewatchHook send = new Send();
    for (String in : new String[] {"jetty/client/", "jetty/client/transport/"}) {
      recipes.add(Recipe.pool(name, in + "HttpDestination").around("send(HttpExchange)", send));
    }
    recipes.addAll(JettyExchanges.recipes());
    Collections.addAll(recipes,
        Recipe.pool(name, "jetty/client/HttpClient")
            .constructed(CommonHooks.poolCreated(this))
            .around("doStart()", new Start())
            .around("doStop()", CommonHooks.POOL_CLOSING),
        Recipe.helper("jetty/client/AbstractConnectionPool$FutureConnection")
            .constructed(new Connect())
            .around("succeeded(Connection)|failed(Throwable)", new Connected()));
    return recipes;
  }

  @Override
  public Description describe(Release release) {
    return new Description("response", "upstream")
        .exchanges()
        .connectsInBackground()
        .reclaimsByAge()
        .library("org.eclipse.jetty.")
        .routeLimit("maxConnectionsPerDestination")
        .leaseTimeout("Request.timeout")
        .connectTimeout("connectTimeout")
        .readTimeout("idleTimeout")
        .returnLease("close the InputStream of the InputStreamResponseListener, or abort the response, on every path")
        .keepConnection("read the body to its end before closing its stream")
        .outlivePeer("idleTimeout");
  }

  @Override
  protected String version(Class<?> client) {
    String version = property(client, "/META-INF/maven/org.eclipse.jetty/jetty-client/pom.properties", "version");
    return version == null || !version.contains(".v") ? version : version.substring(0, version.indexOf(".v"));
  }

  @Override
  protected boolean owns(Object manager) throws Exception {
    return DESTINATIONS.get(manager) != null;
  }

  @Override
  protected String routeName(Object client, Object destination) throws Exception {
    return new HttpOrigin(SCHEME.get(destination), HOST.get(destination), PORT.getInt(destination, -1)).toString();
  }

  /** How many streams a server allows on each connection is not read, so such a route has no known limit. */
  @Override
  protected int routeLimit(Object client, Object destination) throws Exception {
    List<Object> connections = connectionsOf(destination);
    boolean multiplexed = !connections.isEmpty() && !connections.get(0).getClass().getName().endsWith("OverHTTP");
    return multiplexed ? 0 : LIMIT.getInt(client, 0);
  }

  @Override
  protected int poolLimit(Object client) {
    return 0;
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return routeLimit == 64;
  }

  private static List<Object> connectionsOf(Object destination) throws IllegalAccessException {
    List<Object> connections = new ArrayList<>();
    Collection<?> entries = (Collection<?>) ENTRIES.get(destination);
    for (Object entry : entries == null ? Collections.emptyList() : entries) {
      Object connection = CONNECTION.get(unwrapped(entry));
      if (connection != null) connections.add(connection);
    }
    return connections;
  }

  /** From 12 the pool refers to an entry through a holder, and only weakly while it is leased. */
  private static Object unwrapped(Object entry) throws IllegalAccessException {
    Object weak = HELD_ENTRY.get(entry);
    return weak instanceof Reference ? ((Reference<?>) weak).get() : entry;
  }

  private static Collection<?> destinationsOf(Object client) throws IllegalAccessException {
    return ((Map<?, ?>) DESTINATIONS.get(client)).values();
  }

  @Override
  protected Collection<?> leasedEntries(Object client) throws Exception {
    List<Object> channels = new ArrayList<>();
    for (Object destination : destinationsOf(client)) {
      for (Object connection : connectionsOf(destination)) {
        if (JettyExchanges.EXCHANGE.get(CHANNEL.get(connection)) != null) channels.add(CHANNEL.get(connection));
      }
    }
    return channels;
  }

  @Override
  protected List<Object> waitingRoutes(Object client) throws Exception {
    List<Object> routes = new ArrayList<>();
    for (Object destination : destinationsOf(client)) {
      routes.addAll(Collections.nCopies(QUEUE_SIZE.getInt(QUEUE.get(destination), 0), destination));
    }
    return routes;
  }

  @Override
  protected boolean handsOutAtOnce() {
    return false;
  }

  @Override
  protected Object routeOf(Object channel) throws Exception {
    return DESTINATION.get(channel);
  }

  @Override
  protected Object socketOf(Object channel) throws Exception {
    return JettyExchanges.socketOf(channel);
  }

  @Override
  protected long bytesConsumed(Object channel) throws Exception {
    return JettyExchanges.progressOn(channel);
  }

  @Override
  protected int activity(Object channel, int ofSocket) throws Exception {
    return JettyExchanges.activity(channel);
  }

  @Override
  protected boolean isInExchange(Object channel) throws Exception {
    return JettyExchanges.awaitsResponse(channel);
  }

  private Route route(Object destination) throws Exception {
    Object client = CLIENT.get(destination);
    return Pool.of(this, client).route(client, destination);
  }

  private static final class Start extends LeasewatchHook {
    @Override
    protected Object onEnter(Object client) {
      Pool.reopened(client);
      return null;
    }
  }

  private final class Send extends LeasewatchHook {
    @Override
    protected Object onEnter(Object destination, Object exchange) throws Exception {
      // An exchange is sent again when its connection has just timed out.
      JettyExchanges.giveUp(exchange, false);
      // Redirects and answers to challenges come from the client's own threads.
      CallSite site = CallSite.of(CONVERSATION.get(exchange));
      if (site == CallSite.UNKNOWN) (site = CallSite.here()).keepWith(CONVERSATION.get(exchange));
      site.submit(route(destination), Timeouts.zeroIsUnlimited(TIMEOUT.getLong(exchange, 0)), exchange);
      return null;
    }
  }

  private final class Connect extends LeasewatchHook {
    @Override
    protected Object onEnter(Object attempt) throws Exception {
      Connects.began(route(POOL_DESTINATION.get(attempt)));
      return null;
    }
  }

  private final class Connected extends LeasewatchHook {
    @Override
    protected Object onEnter(Object attempt, Object result) throws Exception {
      Route route = route(POOL_DESTINATION.get(attempt));
      if (result instanceof Throwable) {
        Connects.failed(route, (Throwable) result);
      } else {
        Connects.succeeded(route);
      }
      return null;
    }
  }
}
