package leasewatch.clients;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Submission;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** Apache HttpAsyncClient 4.1. Its pool connects before it grants, so a wait includes the connect. */
final class HttpAsyncClient4 extends ApacheAsyncClient {
  private static final String MANAGER = "/impl/nio/conn/PoolingNHttpClientConnectionManager";
  private static final FieldPath HANDLER_ENTRY = new FieldPath("managedConnRef.value.poolEntry");
  private static final FieldPath OUTER_SESSION = new FieldPath("session");

  HttpAsyncClient4() {
    super("httpasyncclient", 2, 20);
  }

  @Override
  public List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>(poolCallback(MANAGER + "$#").numbered());
    Collections.addAll(recipes, poolCallback(MANAGER + "$InternalPoolEntryCallback"),
        Recipe.pool(name, MANAGER)
            .constructed(CommonHooks.poolCreated(this))
            .around("requestConnection(HttpRoute,*)", CommonHooks.REFUSED)
            .beforeCall("requestConnection(HttpRoute,*)", "lease(@Object,Object,long,@long,@TimeUnit,@FutureCallback)",
                new Submit())
            .beforeCall("releaseConnection(NHttpClientConnection,*)", "release(PoolEntry,boolean)", ApacheHooks.RELEASE)
            .around("shutdown(*)", CommonHooks.POOL_CLOSING),
        Recipe.helper("/impl/nio/client/AbstractClientExchangeHandler")
            .around("failed(Exception)", new Failure())
            .afterCall(null, "keepAlive(HttpResponse,HttpContext)", new KeepAlive()),
        Recipe.helper("/impl/nio/client/DefaultClientExchangeHandlerImpl")
            .around("generateRequest()", new Send())
            .around("responseReceived(HttpResponse)", new Response()));
    return recipes;
  }

  /** It gives the entry back itself if the request was cancelled meanwhile. */
  private static Recipe poolCallback(String suffix) {
    return Recipe.helper(suffix)
        .around("completed(CPoolEntry)", new Granted())
        .beforeCall(null, "release(PoolEntry,boolean)", ApacheHooks.RELEASE)
        .around("failed(Exception)|cancelled()", NOT_GRANTED);
  }

  @Override
  public Description describe(Release release) {
    return apache()
        .returnLease(FINISH_EXCHANGE)
        .keepConnection("let the response consumer take the whole body")
        .libraryFix("upgrade HttpAsyncClient and HttpCore");
  }

  @Override
  protected String version(Class<?> manager) {
    return property(manager, MANAGER, "/nio/client/version.properties", "info.release");
  }

  @Override
  Object tlsSessionOf(Object connection) throws Exception {
    return OUTER_SESSION.get(connection);
  }

  private static Lease leaseOf(Object handler) throws Exception {
    return Lease.on(HANDLER_ENTRY.get(handler));
  }

  private final class Submit extends LeasewatchHook {
    @Override
    protected Object onEnter(Object manager, Object route, Object unit, Object callback, long timeout)
        throws Exception {
      Pool pool = Pool.of(HttpAsyncClient4.this, manager);
      if (!pool.isClosed())
        Lease.submitted(pool.route(manager, route), Timeouts.zeroIsUnlimited(timeout, (TimeUnit) unit), callback);
      return null;
    }
  }

  private static final class Granted extends LeasewatchHook {
    @Override
    protected Object onEnter(Object callback, Object entry) throws Exception {
      Lease lease = Submission.take(callback);
      if (lease != null) lease.granted(entry, null);
      return null;
    }
  }

  /** The client applies the request's timeout while it makes the request. */
  private final class Send extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object handler, Object request) throws Exception {
      Object entry = HANDLER_ENTRY.get(handler);
      Lease lease = Lease.on(entry);
      if (lease == null) return;
      int timeout = SOCKET_TIMEOUT.getInt(sessionOf(connectionOf(entry)), -1);
      lease.sending(timeout < 0 ? Recorder.TIMEOUT_UNKNOWN : Timeouts.zeroIsUnlimited(timeout));
    }
  }

  private static final class Response extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object response) throws Exception {
      responded(leaseOf(handler), response);
      return null;
    }
  }

  private static final class Failure extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object thrown) throws Exception {
      failed(leaseOf(handler), thrown);
      return null;
    }
  }

  private static final class KeepAlive extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, long kept) throws Exception {
      if (kept == 0) ApacheHooks.blame(leaseOf(handler), Recorder.SERVER_CLOSE);
      return null;
    }
  }
}
