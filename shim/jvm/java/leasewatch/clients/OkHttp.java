package leasewatch.clients;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Connects;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Route;
import leasewatch.weave.Recipe;

/**
 * The connections of OkHttp 3.14 to 5. Each exchange is a lease, and its call is the handle. OkHttpCalls says what the
 * entry is.
 */
final class OkHttp extends UnlimitedClient {
  private static final FieldPath POOL = new FieldPath("connectionPool");
  private static final FieldPath CONNECTIONS = new FieldPath("connections");
  private static final FieldPath REQUESTED = new FieldPath("request.url");
  private static final FieldPath CONNECTED_TO = new FieldPath("route.address.url");
  private static final FieldPath SCHEME = new FieldPath("scheme");
  private static final FieldPath HOST = new FieldPath("host");
  private static final FieldPath PORT = new FieldPath("port");
  private static final FieldPath SPENT = new FieldPath("noNewExchanges");
  private static final FieldPath CANCELED = new FieldPath("canceled");
  /** Of the streams that an attach found, which do not refer to their connections. */
  private static final Notes<HttpOrigin> ORIGINS = new Notes<>();

  OkHttp() {
    super("okhttp");
  }

  @Override
  public List<Recipe> recipes() {
    LeasewatchHook find = new Find();
    LeasewatchHook release = new Return();
    LeasewatchHook connect = new Connect();
    String in = "okhttp3/internal/connection/";
    return Arrays.asList(Recipe.pool(name, in + "RealConnectionPool")
                             .constructed(OkHttpCalls.POOL_CREATED)
                             .around("pruneAndGetAllocationCount(*)", new Prune()),
        Recipe.pool(name, in + "RealCall")
            .around("initExchange*(RealInterceptorChain)", find)
            .around("releaseConnectionNoEvents*()", release),
        Recipe.pool(name, in + "Transmitter")
            .around("newExchange(*)", find)
            .around("releaseConnectionNoEvents()", release),
        Recipe.helper(in + "RealConnection").around("connect(int,*)", connect),
        Recipe.helper(in + "ConnectPlan").around("connectSocket()", connect), OkHttpExchanges.recipe(in + "Exchange"));
  }

  @Override
  public Description describe(Release release) {
    return OkHttpCalls.describe("response")
        .provesLeak()
        .collectorReturns()
        .blocksThread()
        .returnLease("close the Response on every path, with try-with-resources or use")
        .keepConnection("read the body to its end before closing it")
        .outlivePeer("ConnectionPool's keepAliveDuration")
        .under("retrofit2.")
        .returnLease("close the ResponseBody of a @Streaming method on every path, and in an interceptor close each "
            + "Response that you do not return")
        .everywhere();
  }

  @Override
  protected String version(Class<?> library) {
    return OkHttpCalls.version(library);
  }

  @Override
  protected boolean owns(Object manager) {
    return manager.getClass().getName().endsWith(".RealConnectionPool");
  }

  @Override
  protected Collection<?> leasedEntries(Object pool) throws Exception {
    List<Object> entries = new ArrayList<>();
    Collection<?> connections = (Collection<?>) CONNECTIONS.get(pool);
    for (Object connection : connections == null ? new Object[0] : connections.toArray()) {
      for (Object reference : OkHttpCalls.referencesOn(connection)) {
        boolean stream = OkHttpCalls.isMultiplexed(connection);
        if (stream) ORIGINS.put(reference, originOf(CONNECTED_TO.get(connection)));
        entries.add(stream ? reference : connection);
      }
    }
    return entries;
  }

  private static HttpOrigin originOf(Object url) throws IllegalAccessException {
    return new HttpOrigin(SCHEME.get(url), HOST.get(url), PORT.getInt(url, -1));
  }

  @Override
  protected Object routeOf(Object entry) throws Exception {
    return entry instanceof Reference ? ORIGINS.get(entry) : originOf(CONNECTED_TO.get(entry));
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return OkHttpCalls.SOCKET.get(entry);
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    return OkHttpExchanges.progressOn(entry);
  }

  /** One thread reads for all the streams of a connection, so the socket says nothing of one of them. */
  @Override
  protected int activity(Object entry, int ofSocket) {
    if (entry != null && !(entry instanceof Reference)) return ofSocket;
    return OkHttpExchanges.awaitsResponse(entry) ? Recorder.READING : Recorder.UNKNOWN;
  }

  @Override
  protected String handleClass() {
    return ".RealCall";
  }

  @Override
  protected Object entryOfHandle(Object call) throws Exception {
    return OkHttpCalls.entryOf(OkHttpCalls.stateOf(call));
  }

  /** OkHttp's own weak reference to the call is the proof that it has gone. */
  @Override
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    if (entry instanceof Reference) return ((Reference<?>) entry).get() != null;
    Object[] references = OkHttpCalls.referencesOn(entry);
    return references.length != 1 || ((Reference<?>) references[0]).get() != null;
  }

  private static void release(Object call) throws IllegalAccessException {
    Object entry = OkHttpCalls.entryOf(call);
    Lease lease = Lease.on(entry);
    if (entry instanceof Reference) {
      Streams.end(entry);
    } else if (lease != null) {
      boolean canceled = Boolean.TRUE.equals(CANCELED.get(call));
      lease.release(Boolean.FALSE.equals(SPENT.get(entry)), canceled ? Recorder.ABORTED : 0);
    }
  }

  private Route route(Object pool, Object url) throws Exception {
    return CallSite.poolAtFirstUse(this, pool).route(pool, originOf(url));
  }

  private final class Find extends LeasewatchHook {
    @Override
    protected Object onEnter(Object call, Object chain) throws Exception {
      // A redirect or a retry may keep the connection of the exchange before it.
      release(call);
      Route route = route(POOL.get(call), REQUESTED.get(chain));
      CallSite enqueued = CallSite.of(call);
      Lease lease = enqueued == CallSite.UNKNOWN && OkHttpDispatcher.slotOf(call) == null
          ? Lease.waiting(route, Recorder.TIMEOUT_UNKNOWN)
          : enqueued.waiting(route, Recorder.TIMEOUT_UNKNOWN);
      return lease == null ? null : new OkHttpExchanges.Begun(lease, chain, call);
    }

    @Override
    protected void onReturn(Object begun, Object call, Object exchange) throws Exception {
      if (begun != null) ((OkHttpExchanges.Begun) begun).granted(call);
    }

    @Override
    protected void onThrow(Object begun, Object call, Throwable thrown) {
      if (begun != null) ((OkHttpExchanges.Begun) begun).lease.gaveUp(false);
    }
  }

  private static final class Return extends LeasewatchHook {
    @Override
    protected Object onEnter(Object call) throws Exception {
      release(call);
      return null;
    }
  }

  private final class Connect extends LeasewatchHook {
    @Override
    protected Object onEnter(Object attempt) throws Exception {
      // Releases before 3.14 have this class too.
      if (!owns(POOL.get(attempt))) return null;
      Route route = route(POOL.get(attempt), CONNECTED_TO.get(attempt));
      Connects.began(route);
      return route;
    }

    @Override
    protected void onReturn(Object route, Object attempt, Object nothing) {
      if (route != null) Connects.succeeded((Route) route);
    }

    @Override
    protected void onThrow(Object route, Object attempt, Throwable thrown) throws Exception {
      if (route != null) Connects.failed((Route) route, thrown);
    }
  }

  /** The pool's clean-up drops collected calls, under the lock that every grant and release takes. */
  private static final class Prune extends LeasewatchHook {
    @Override
    protected Object onEnter(Object pool, Object connection) throws Exception {
      if (!OkHttpCalls.isMultiplexed(connection)) return connection;
      for (Object reference : OkHttpCalls.referencesOn(connection)) {
        if (((Reference<?>) reference).get() == null) collected(reference);
      }
      return null;
    }

    @Override
    protected void onReturn(Object connection, Object pool, Object count) throws Exception {
      if (Lease.on(connection) != null && OkHttpCalls.referencesOn(connection).length == 0) collected(connection);
    }

    private static void collected(Object entry) {
      Lease lease = Lease.on(entry);
      if (lease != null) lease.takenBack(Recorder.COLLECTED);
    }
  }
}
