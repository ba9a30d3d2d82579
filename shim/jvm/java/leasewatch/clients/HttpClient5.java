package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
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
        Version5.manager(this, MANAGER, new Connect(), CommonHooks.RELEASE)
            .around("upgrade(ConnectionEndpoint,HttpContext)", new Upgrade()),
        Recipe.helper(MANAGER + "$InternalConnectionEndpoint")
            .around("execute(String,@ClassicHttpRequest,*)", new Exchange()),
        Recipe.helper("/impl/io/DefaultManagedHttpClientConnection").around("bind(Socket)", CommonHooks.BIND),
        Recipe.helper("/impl/io/DefaultHttpClientConnectionOperator")
            .beforeCall(null, "connect(SocketAddress,int)", CommonHooks.SOCKET_CONNECT),
        Recipe.helper("/impl/classic/InternalExecRuntime")
            .around("markConnectionNonReusable()", new NotReusable())
            .around("cancel()", CommonHooks.ABORTING),
        Recipe.helper("/io/EofSensorInputStream")
            .around("abort()", CommonHooks.ABORTING)
            .around("checkAbort()", CommonHooks.READ_FAILING),
        Recipe.helper("/impl/classic/HttpRequestRetryExec").afterCall(null, "retryRequest(*)", CommonHooks.RETRY));
    return recipes;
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

  private final class Wait extends LeasewatchHook {
    @Override
    protected Object onEnter(Object request, Object timeout, Object b, Object c, long n) throws Exception {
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
    protected void onThrow(Object lease, Object request, Object timeout, Throwable thrown) {
      if (lease != null) ((Lease) lease).gaveUp(Timeouts.isExpiry(thrown));
    }
  }

  private static final class Connect extends CommonHooks.Connect {
    @Override
    protected Object onEnter(Object manager, Object endpoint, Object b, Object c, long n) throws Exception {
      return begin(Version5.leaseOf(endpoint), Recorder.TIMEOUT_UNKNOWN);
    }
  }

  private static final class Upgrade extends CommonHooks.Step {
    @Override
    protected Object onEnter(Object manager, Object endpoint, Object b, Object c, long n) throws Exception {
      return Version5.leaseOf(endpoint);
    }
  }

  private static final class Exchange extends CommonHooks.Exchange {
    @Override
    protected Object onEnter(Object endpoint, Object request, Object b, Object c, long n) throws Exception {
      return begin(Version5.leaseOf(endpoint), request);
    }
  }

  private static final class NotReusable extends LeasewatchHook {
    @Override
    protected Object onEnter(Object runtime, Object a, Object b, Object c, long n) throws Exception {
      CommonHooks.blame(Version5.leaseOfRuntime(runtime), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
