package leasewatch.clients;

import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** Apache HttpClient 4.3 to 4.5. */
class HttpClient4 extends ApacheClient {
  private static final String MANAGER = "/impl/conn/PoolingHttpClientConnectionManager";
  private static final FieldPath FUTURE_ROUTE = new FieldPath("val$route");
  private static final FieldPath ENTRY = new FieldPath("poolEntry");
  private static final FieldPath PROXIED_ENTRY = new FieldPath("h.poolEntry");
  private static final FieldPath HOLDER_HANDLE = new FieldPath("managedConn");
  private static final FieldPath SOCKET = new FieldPath("socketHolder.value");
  private static final FieldPath OLDER_SOCKET = new FieldPath("socket");

  HttpClient4() {
    this("httpclient");
  }

  HttpClient4(String name) {
    super(name, 2, 20);
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, MANAGER)
                             .constructed(CommonHooks.poolCreated(this))
                             .around("requestConnection(HttpRoute,Object)", CommonHooks.REFUSED)
                             .around("leaseConnection(Future,long,TimeUnit)", new Wait())
                             .around("connect(HttpClientConnection,HttpRoute,int,HttpContext)", new Connect())
                             .around("upgrade(HttpClientConnection,HttpRoute,HttpContext)", new Upgrade())
                             .around("routeComplete(HttpClientConnection,HttpRoute,HttpContext)", new RouteComplete())
                             .beforeCall("releaseConnection(HttpClientConnection,Object,long,TimeUnit)",
                                 "release(PoolEntry,boolean)", ApacheHooks.RELEASE)
                             .around("shutdown()", CommonHooks.POOL_CLOSING),
        Recipe.helper("/impl/conn/DefaultManagedHttpClientConnection").around("bind(Socket)", ApacheHooks.BIND),
        Recipe.helper("/protocol/HttpRequestExecutor")
            .around("execute(HttpRequest,HttpClientConnection,HttpContext)", new Exchange()),
        Recipe.helper("/impl/execchain/ConnectionHolder")
            .around("markNonReusable()", new NotReusable())
            .around("cancel()", ApacheHooks.ABORTING),
        Recipe.helper("/conn/EofSensorInputStream")
            .around("abortConnection()", ApacheHooks.ABORTING)
            .around("checkAbort()", ApacheHooks.READ_FAILING),
        Recipe.helper("/impl/execchain/RetryExec")
            .afterCall(null, "retryRequest(IOException,int,HttpContext)", ApacheHooks.RETRY),
        Recipe.helper("/impl/execchain/ServiceUnavailableRetryExec")
            .afterCall(null, "retryRequest(HttpResponse,int,HttpContext)", ApacheHooks.RETRY));
  }

  @Override
  public Description describe(Release release) {
    return ApacheSdks.addTo(apache())
        .provesLeak()
        .reclaimable()
        .blocksThread()
        .closing("*.impl.io.ChunkedInputStream.close", "*.impl.io.ContentLengthInputStream.close")
        .closesOnError("*ClientExec.execute")
        .handshakeTimeout("SocketConfig's soTimeout")
        .returnLease("consume or close the response on every path (try-with-resources, or a ResponseHandler)")
        .keepConnection("read the body to its end first (EntityUtils.consume): in HttpClient 4, closing an unread "
            + "response discards its connection")
        .abort("close the response or call abort() on the request, before anything closes the body's stream")
        .outlivePeer("evictIdleConnections or a keep-alive strategy, or validate sooner with "
            + "setValidateAfterInactivity (4.4 and later)")
        .libraryFix("upgrade HttpCore to 4.4.12 or later, which mends the race between a grant and a cancel");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, MANAGER, "/client/version.properties", "info.release");
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    Object connection = connectionOf(entry);
    Object socket = SOCKET.get(connection);
    return socket != null ? socket : OLDER_SOCKET.get(connection);
  }

  @Override
  protected String handleClass() {
    return ".impl.conn.CPoolProxy";
  }

  @Override
  protected Object entryOfHandle(Object handle) throws Exception {
    return entryOf(handle);
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    Methods.call(connectionOf(entry), "shutdown");
    return giveBackClosed(manager, entry);
  }

  /** Up to 4.3.3 the handle is a dynamic proxy. */
  private static Object entryOf(Object handle) throws Exception {
    return (handle instanceof Proxy ? PROXIED_ENTRY : ENTRY).get(handle);
  }

  static Lease leaseOf(Object handle) throws Exception {
    return Lease.on(entryOf(handle));
  }

  final class Wait extends LeasewatchHook implements Recipe.Blocking {
    @Override
    protected Object onEnter(Object manager, Object future, Object unit, long timeout) throws Exception {
      Pool pool = Pool.of(HttpClient4.this, manager);
      return Lease.waiting(
          pool.route(manager, FUTURE_ROUTE.get(future)), Timeouts.zeroIsUnlimited(timeout, (TimeUnit) unit));
    }

    @Override
    protected void onReturn(Object lease, Object manager, Object handle) throws Exception {
      if (lease != null) ((Lease) lease).granted(entryOf(handle), handle);
    }

    @Override
    protected void onThrow(Object lease, Object manager, Throwable thrown) {
      if (lease != null) ((Lease) lease).gaveUp(Timeouts.isTimeout(thrown));
    }
  }

  private static final class Connect extends ApacheHooks.Connect {
    @Override
    protected Object onEnter(Object manager, Object handle, long timeout) throws Exception {
      return begin(leaseOf(handle), Timeouts.zeroIsUnlimited(timeout));
    }
  }

  private static final class Upgrade extends ApacheHooks.Step {
    @Override
    protected Object onEnter(Object manager, Object handle) throws Exception {
      return leaseOf(handle);
    }
  }

  private static final class RouteComplete extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object handle) throws Exception {
      Lease lease = leaseOf(handle);
      if (lease != null) lease.connected();
      return null;
    }
  }

  private static final class Exchange extends ApacheHooks.Exchange {
    @Override
    protected Object onEnter(Object executor, Object request, Object handle) throws Exception {
      return begin(leaseOf(handle), request);
    }
  }

  private static final class NotReusable extends LeasewatchHook {
    @Override
    protected Object onEnter(Object holder) throws Exception {
      ApacheHooks.blame(leaseOf(HOLDER_HANDLE.get(holder)), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
