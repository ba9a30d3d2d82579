package leasewatch.clients;

import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** Apache HttpClient 5, classic, with any pool policy. */
final class HttpClient5 extends ApacheClient {
  private static final String MANAGER = "/impl/io/PoolingHttpClientConnectionManager";
  private static final FieldPath REQUEST_MANAGER = new FieldPath("this$0");
  private static final FieldPath REQUEST_ROUTE = new FieldPath("val$route");
  private static final FieldPath SOCKET = new FieldPath("socketHolderRef.value.baseSocket|socket");
  /** Here a lease timeout of zero fails at once. */
  private static final int SHORTEST_WAIT_MS = 1;

  HttpClient5() {
    super("httpclient5", 5, 25);
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>(Recipe.helper(MANAGER + "$#").around("get(Timeout)", new Wait()).numbered());
    Collections.addAll(recipes,
        Version5.manager(this, MANAGER, new Connect(), ApacheHooks.RELEASE)
            .around("upgrade(ConnectionEndpoint,HttpContext)", new Upgrade()),
        Recipe.helper(MANAGER + "$InternalConnectionEndpoint")
            .around("execute(String,@ClassicHttpRequest,*)", new Exchange()),
        Recipe.helper("/impl/io/DefaultManagedHttpClientConnection").around("bind(Socket)", ApacheHooks.BIND),
        Recipe.helper("/impl/io/DefaultHttpClientConnectionOperator")
            .beforeCall(null, "connect(SocketAddress,int)", ApacheHooks.SOCKET_CONNECT),
        Recipe.helper("/impl/classic/InternalExecRuntime")
            .around("markConnectionNonReusable()", new NotReusable())
            .around("cancel()", ApacheHooks.ABORTING),
        Recipe.helper("/io/EofSensorInputStream")
            .around("abort()", ApacheHooks.ABORTING)
            .around("checkAbort()", ApacheHooks.READ_FAILING),
        Recipe.helper("/impl/classic/HttpRequestRetryExec").afterCall(null, "retryRequest(*)", ApacheHooks.RETRY));
    return recipes;
  }

  @Override
  public Description describe(Release release) {
    return ApacheSdks.addTo(Version5.describe(release))
        .provesLeak()
        .reclaimable()
        .blocksThread()
        .closing("*.impl.io.ChunkedInputStream.close", "*.impl.io.ContentLengthInputStream.close")
        .closesOnError("*ClientExec.execute")
        .handshakeTimeout(release.isBefore(5, 2) ? "SocketConfig's soTimeout"
                                                 : "SocketConfig's soTimeout and TlsConfig's handshakeTimeout")
        .returnLease("close the response on every path (try-with-resources), or pass an HttpClientResponseHandler")
        .abort("call cancel() on the request, before anything closes the response or its stream")
        .keepConnection(release.isBefore(5, 1, 4)
                ? "read the body to its end first (EntityUtils.consume): before HttpClient 5.1.4, closing an unread "
                    + "response discards its connection"
                : "close the response with close(), which drains the body and keeps the connection, and not with "
                    + "CloseMode.IMMEDIATE");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/http" + MANAGER, "/version.properties", "info.release");
  }

  @Override
  Object connectionOf(Object entry) throws Exception {
    return Version5.CONNECTION.get(entry);
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return SOCKET.get(connectionOf(entry));
  }

  @Override
  protected String handleClass() {
    return MANAGER.replace('/', '.') + "$InternalConnectionEndpoint";
  }

  @Override
  protected Object entryOfHandle(Object endpoint) throws Exception {
    return Version5.ENTRY.get(endpoint);
  }

  /** The off-lock pool keeps no leased entry, so a lost one is collected with its handle. */
  @Override
  protected boolean isReclaimable(Object manager) throws Exception {
    return !isOffLock(manager);
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    if (entry == null) return false;
    Socket socket = (Socket) socketOf(entry);
    if (socket != null) socket.close();
    return giveBackClosed(manager, entry);
  }

  private final class Wait extends LeasewatchHook implements Recipe.Blocking {
    @Override
    protected Object onEnter(Object request, Object timeout) throws Exception {
      Object manager = REQUEST_MANAGER.get(request);
      Pool pool = Pool.of(HttpClient5.this, manager);
      return Lease.waiting(pool.route(manager, REQUEST_ROUTE.get(request)), Version5.millis(timeout, SHORTEST_WAIT_MS));
    }

    @Override
    protected void onReturn(Object lease, Object request, Object endpoint) throws Exception {
      if (lease == null) return;
      // In 5.0 a cancelled request gives null.
      Object entry = Version5.ENTRY.get(endpoint);
      if (entry == null) {
        ((Lease) lease).gaveUp(false);
      } else {
        ((Lease) lease).granted(entry, endpoint);
      }
    }

    @Override
    protected void onThrow(Object lease, Object request, Throwable thrown) {
      if (lease != null) ((Lease) lease).gaveUp(Timeouts.isExpiry(thrown));
    }
  }

  private static final class Connect extends ApacheHooks.Connect {
    @Override
    protected Object onEnter(Object manager, Object endpoint) throws Exception {
      return begin(Version5.leaseOf(endpoint), Recorder.TIMEOUT_UNKNOWN);
    }
  }

  private static final class Upgrade extends ApacheHooks.Step {
    @Override
    protected Object onEnter(Object manager, Object endpoint) throws Exception {
      return Version5.leaseOf(endpoint);
    }
  }

  private static final class Exchange extends ApacheHooks.Exchange {
    @Override
    protected Object onEnter(Object endpoint, Object request) throws Exception {
      return begin(Version5.leaseOf(endpoint), request);
    }
  }

  private static final class NotReusable extends LeasewatchHook {
    @Override
    protected Object onEnter(Object runtime) throws Exception {
      ApacheHooks.blame(Version5.leaseOfRuntime(runtime), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
