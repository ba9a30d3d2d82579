package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Submission;
import leasewatch.weave.Recipe;

/** Apache HttpClient 5, asynchronous. */
final class HttpClient5Async extends ApacheAsyncClient {
  private static final String MANAGER = "/impl/nio/PoolingAsyncClientConnectionManager";
  private static final String POOL_LEASE = "lease(@Object,Object,@Timeout,@FutureCallback)";
  private static final FieldPath OUTER = new FieldPath("this$0");
  private static final FieldPath CONNECTING_ENTRY = new FieldPath("val$poolEntry");
  private static final FieldPath RUNTIME = new FieldPath("val$execRuntime");
  private static final FieldPath TLS_SESSION = new FieldPath("ioSession.tlsSessionRef.value");

  HttpClient5Async() {
    super("httpclient5-async", 5, 25);
  }

  @Override
  public List<Recipe> recipes() {
    LeasewatchHook granted = new Granted();
    // The manager's anonymous classes are the future of a lease, and the callbacks of a lease and of a connect.
    List<Recipe> recipes = new ArrayList<>(Recipe.helper(MANAGER + "$#")
            .beforeCall("<init>(*)", POOL_LEASE, new Submit(true))
            .optional()
            .around("leaseCompleted(PoolEntry)", granted)
            .optional()
            .around("completed(ManagedAsyncClientConnection)", new Connected())
            .optional()
            .around("failed(Exception)|cancelled()", new NotCompleted())
            .optional()
            .numbered());
    recipes.addAll(Recipe.helper(MANAGER + "$#$1")
            .around("leaseCompleted(PoolEntry)", granted)
            .around("failed(Exception)|cancelled()", NOT_GRANTED)
            .numbered());
    Collections.addAll(recipes,
        Version5.manager(this, MANAGER, new Connect(), new Return())
            .beforeCall(null, POOL_LEASE, new Submit(false))
            .optional(),
        Recipe.helper(MANAGER + "$InternalConnectionEndpoint").around("execute(String,*)", new Send()),
        Recipe.helper("/impl/async/HttpAsyncMainClientExec$1")
            .around("consumeResponse(HttpResponse,*)", new Response())
            .around("failed(Exception)", new Failure()),
        Recipe.helper("/impl/async/AsyncHttpRequestRetryExec$1").afterCall(null, "retryRequest(*)", ApacheHooks.RETRY));
    return recipes;
  }

  @Override
  public Description describe(Release release) {
    return Version5.describe(release)
        .readTimeout(release.isBefore(5, 2)
                ? "RequestConfig's responseTimeout, or on HTTP/2 IOReactorConfig's soTimeout"
                : "RequestConfig's responseTimeout, or on HTTP/2 ConnectionConfig's socketTimeout")
        .returnLease(FINISH_EXCHANGE)
        .keepConnection(
            "let the response consumer take the whole body, and check that the server keeps connections alive");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, "/http" + MANAGER, "/version.properties", "info.release");
  }

  /** It may first ping an HTTP/2 connection. */
  @Override
  protected boolean handsOutAtOnce() {
    return false;
  }

  @Override
  Object connectionOf(Object entry) throws Exception {
    return Version5.CONNECTION.get(entry);
  }

  @Override
  Object tlsSessionOf(Object connection) throws Exception {
    return TLS_SESSION.get(connection);
  }

  private final class Submit extends LeasewatchHook {
    private final boolean inFuture;

    Submit(boolean inFuture) {
      this.inFuture = inFuture;
    }

    @Override
    protected Object onEnter(Object self, Object route, Object timeout, Object callback) throws Exception {
      Object manager = inFuture ? OUTER.get(self) : self;
      Pool pool = Pool.of(HttpClient5Async.this, manager);
      if (!pool.isClosed()) Lease.submitted(pool.route(manager, route), Version5.millis(timeout), callback);
      return null;
    }
  }

  /** From 5.5 the pool can share an HTTP/2 connection, and from 5.7 it does by default. */
  private static final class Granted extends LeasewatchHook {
    @Override
    protected Object onEnter(Object callback, Object entry) throws Exception {
      Lease lease = Submission.take(callback);
      if (lease != null) lease.grantedShared(entry);
      return null;
    }
  }

  private static final class Return extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object entry, long reusable) {
      if (!Lease.releaseShared(entry, reusable != 0)) Pool.releasedUnknown(manager);
      return null;
    }
  }

  private static final class Connect extends ApacheHooks.Connect {
    @Override
    protected Object onEnter(Object manager, Object endpoint) throws Exception {
      Object entry = Version5.ENTRY.get(endpoint);
      return Version5.CONNECTION.get(entry) != null ? null : begin(Lease.on(entry), Recorder.TIMEOUT_UNKNOWN);
    }

    @Override
    boolean goesOn(Lease lease) {
      return true;
    }
  }

  private static final class Connected extends LeasewatchHook {
    @Override
    protected Object onEnter(Object callback, Object connection) throws Exception {
      Lease lease = Lease.on(CONNECTING_ENTRY.get(callback));
      if (lease != null) {
        lease.bind(channelOf(connection));
        lease.connected();
      }
      return null;
    }
  }

  private static final class NotCompleted extends LeasewatchHook {
    @Override
    protected Object onEnter(Object callback, Object thrown) throws Exception {
      notGranted(callback, thrown);
      if (thrown != null) failed(Lease.on(CONNECTING_ENTRY.get(callback)), thrown);
      return null;
    }
  }

  private static final class Send extends LeasewatchHook {
    @Override
    protected Object onEnter(Object endpoint) throws Exception {
      Object entry = Version5.ENTRY.get(endpoint);
      Lease lease = Lease.on(entry);
      if (lease == null) return null;
      lease.connected();
      Object timeout = SOCKET_TIMEOUT.get(sessionOf(Version5.CONNECTION.get(entry)));
      lease.sending(timeout == null ? Recorder.TIMEOUT_UNKNOWN : Version5.millis(timeout));
      return null;
    }
  }

  private static final class Response extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object response) throws Exception {
      responded(Version5.leaseOfRuntime(RUNTIME.get(handler)), response);
      return null;
    }
  }

  private static final class Failure extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object thrown) throws Exception {
      failed(Version5.leaseOfRuntime(RUNTIME.get(handler)), thrown);
      return null;
    }
  }
}
