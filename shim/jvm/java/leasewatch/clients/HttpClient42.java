package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/** The pool of Apache HttpClient 4.2, which 4.5 still ships. Its requests pass the hooks of HttpClient4. */
final class HttpClient42 extends HttpClient4 {
  private static final String MANAGER = "/impl/conn/PoolingClientConnectionManager";
  private static final FieldPath DIRECTOR_HANDLE = new FieldPath("managedConn");

  HttpClient42() {
    super("httpclient (4.2 API)");
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, MANAGER)
                             .constructed(CommonHooks.poolCreated(this))
                             .around("requestConnection(HttpRoute,Object)", CommonHooks.REFUSED)
                             .around("leaseConnection(Future,long,TimeUnit)", new Wait())
                             .beforeCall("releaseConnection(ManagedClientConnection,long,TimeUnit)",
                                 "release(PoolEntry,boolean)", ApacheHooks.RELEASE)
                             .around("shutdown()", CommonHooks.POOL_CLOSING),
        Recipe.helper("/impl/conn/ManagedClientConnectionImpl")
            .around("open(HttpRoute,HttpContext,HttpParams)", new Connect())
            .around("abortConnection()", new Abort()),
        Recipe.helper("/conn/scheme/PlainSocketFactory")
            .beforeCall(null, "connect(SocketAddress,int)", ApacheHooks.SOCKET_CONNECT),
        Recipe.helper("/conn/ssl/SSLSocketFactory")
            .beforeCall(null, "connect(SocketAddress,int)", ApacheHooks.SOCKET_CONNECT),
        Recipe.helper("/impl/client/DefaultRequestDirector")
            .afterCall(null, "keepAlive(HttpResponse,HttpContext)", new KeepAlive())
            .afterCall(null, "retryRequest(IOException,int,HttpContext)", ApacheHooks.RETRY));
  }

  @Override
  public Description describe(Release release) {
    return super.describe(release)
        .routeLimit("setDefaultMaxPerRoute")
        .poolLimit("setMaxTotal")
        .leaseTimeout("ClientPNames.CONN_MANAGER_TIMEOUT")
        .connectTimeout("HttpConnectionParams.setConnectionTimeout")
        .handshakeTimeout("HttpConnectionParams.setSoTimeout")
        .readTimeout("HttpConnectionParams.setSoTimeout")
        .returnLease("consume the entity (EntityUtils.consume) or abort the request on every path, or use a "
            + "ResponseHandler")
        .keepConnection("read the body to its end (EntityUtils.consume) before releasing the connection")
        .abort("call abort() on the request, before anything closes the body's stream")
        .outlivePeer("closeIdleConnections or a keep-alive strategy")
        .matchIdle("set a UserTokenHandler that returns null, if all the client's callers may share one identity");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, MANAGER, "/client/version.properties", "info.release");
  }

  @Override
  protected String handleClass() {
    return ".impl.conn.ManagedClientConnectionImpl";
  }

  private static final class Connect extends ApacheHooks.Connect {
    @Override
    protected Object onEnter(Object handle) throws Exception {
      return begin(leaseOf(handle), Recorder.TIMEOUT_UNKNOWN);
    }
  }

  /** The client also aborts after a failure, whose reason then stands. */
  private static final class Abort extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handle) throws Exception {
      ApacheHooks.blame(leaseOf(handle), Recorder.ABORTED);
      return null;
    }
  }

  private static final class KeepAlive extends LeasewatchHook {
    @Override
    protected Object onEnter(Object director, long kept) throws Exception {
      if (kept == 0) ApacheHooks.blame(leaseOf(DIRECTOR_HANDLE.get(director)), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
