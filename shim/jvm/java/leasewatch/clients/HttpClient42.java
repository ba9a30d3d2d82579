package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Recorder;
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
                                 "release(PoolEntry,boolean)", CommonHooks.RELEASE)
                             .around("shutdown()", CommonHooks.POOL_CLOSING),
        Recipe.helper("/impl/conn/ManagedClientConnectionImpl")
            .around("open(HttpRoute,HttpContext,HttpParams)", new Connect())
            .around("abortConnection()", new Abort()),
        Recipe.helper("/conn/scheme/PlainSocketFactory")
            .beforeCall(null, "connect(SocketAddress,int)", CommonHooks.SOCKET_CONNECT),
        Recipe.helper("/conn/ssl/SSLSocketFactory")
            .beforeCall(null, "connect(SocketAddress,int)", CommonHooks.SOCKET_CONNECT),
        Recipe.helper("/impl/client/DefaultRequestDirector")
            .afterCall(null, "keepAlive(HttpResponse,HttpContext)", new KeepAlive())
            .afterCall(null, "retryRequest(IOException,int,HttpContext)", CommonHooks.RETRY));
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, MANAGER, "/client/version.properties", "info.release");
  }

  @Override
  protected String handleClass() {
    return ".impl.conn.ManagedClientConnectionImpl";
  }

  private static final class Connect extends CommonHooks.Connect {
    @Override
    protected Object onEnter(Object handle, Object route, Object b, Object c, long n) throws Exception {
      return begin(leaseOf(handle), Recorder.TIMEOUT_UNKNOWN);
    }
  }

  /** The client also aborts after a failure, whose reason then stands. */
  private static final class Abort extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handle, Object a, Object b, Object c, long n) throws Exception {
      CommonHooks.blame(leaseOf(handle), Recorder.ABORTED);
      return null;
    }
  }

  private static final class KeepAlive extends LeasewatchHook {
    @Override
    protected Object onEnter(Object director, Object a, Object b, Object c, long kept) throws Exception {
      if (kept == 0) CommonHooks.blame(leaseOf(DIRECTOR_HANDLE.get(director)), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
