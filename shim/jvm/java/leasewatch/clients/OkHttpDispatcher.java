package leasewatch.clients;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Client;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Route;
import leasewatch.pool.Submission;
import leasewatch.weave.Recipe;

/**
 * The slots in which OkHttp runs enqueued calls. A route is a host name, as the limit is. The entry is the call, and
 * its slot ends when its callback returns, whatever becomes of the body.
 */
final class OkHttpDispatcher extends Client {
  private static final FieldPath REAL_CALL = new FieldPath("this$0");
  private static final FieldPath OF_TRANSMITTER = new FieldPath("call");
  private static final FieldPath HOST = new FieldPath("originalRequest.url.host");
  private static final FieldPath WEB_SOCKET = new FieldPath("forWebSocket");
  private static final FieldPath HOST_LIMIT = new FieldPath("maxRequestsPerHost");
  private static final FieldPath LIMIT = new FieldPath("maxRequests");
  private static final FieldPath QUEUED = new FieldPath("readyAsyncCalls");
  private static final FieldPath RUNNING = new FieldPath("runningAsyncCalls");
  /** They count against the total alone. */
  private static final String WEB_SOCKETS = "WebSockets";

  OkHttpDispatcher() {
    super("okhttp-dispatcher");
  }

  @Override
  public List<Recipe> recipes() {
    LeasewatchHook granted = new Granted();
    LeasewatchHook running = new Running();
    return Arrays.asList(Recipe.pool(name, "okhttp3/Dispatcher")
                             .constructed(OkHttpCalls.POOL_CREATED)
                             .around("enqueue*(RealCall$AsyncCall)", new Enqueue())
                             .around("finished*(RealCall$AsyncCall)", new Finished())
                             // Releases before 3.12 start a call in another way, and must be left alone.
                             .beforeCall(null, "executeOn(*)", new LeasewatchHook() {}),
        Recipe.helper("okhttp3/RealCall$AsyncCall").around("executeOn(*)", granted).around("execute()", running),
        Recipe.helper("okhttp3/internal/connection/RealCall$AsyncCall")
            .around("executeOn(*)", granted)
            .around("run()", running)
            .around("failRejected*(RejectedExecutionException)", new Rejected())
            .optional());
  }

  @Override
  public Description describe(Release release) {
    return OkHttpCalls.describe("slot")
        .routeLimit("Dispatcher's maxRequestsPerHost")
        .poolLimit("Dispatcher's maxRequests")
        .leaseTimeout("a bound of your own around enqueue (callTimeout starts after the queue)")
        .returnLease("return from the Callback, and hand long work to another thread");
  }

  @Override
  protected String version(Class<?> library) {
    return OkHttpCalls.version(library);
  }

  /** Null for a call that was not enqueued. */
  static Lease slotOf(Object call) {
    return Lease.on(call);
  }

  private static Object callOf(Object asyncCall) throws IllegalAccessException {
    return OkHttpCalls.stateOf(REAL_CALL.get(asyncCall));
  }

  @Override
  protected String routeName(Object dispatcher, Object host) {
    return (String) host;
  }

  @Override
  protected int routeLimit(Object dispatcher, Object host) throws Exception {
    return WEB_SOCKETS.equals(host) ? 0 : HOST_LIMIT.getInt(dispatcher, 0);
  }

  @Override
  protected int poolLimit(Object dispatcher) throws Exception {
    return LIMIT.getInt(dispatcher, 0);
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return routeLimit == 5 && poolLimit == 64;
  }

  private static List<Object> calls(Object asyncCalls) throws IllegalAccessException {
    List<Object> calls = new ArrayList<>();
    for (Object asyncCall : ((Collection<?>) asyncCalls).toArray()) {
      if (asyncCall != null) calls.add(callOf(asyncCall));
    }
    return calls;
  }

  @Override
  protected Collection<?> leasedEntries(Object dispatcher) throws Exception {
    try {
      return calls(RUNNING.get(dispatcher));
    } catch (IndexOutOfBoundsException changing) {
      return null;
    }
  }

  @Override
  protected List<Object> waitingRoutes(Object dispatcher) throws Exception {
    List<Object> routes = new ArrayList<>();
    for (Object call : calls(QUEUED.get(dispatcher))) routes.add(routeOf(call));
    return routes;
  }

  @Override
  protected boolean handsOutAtOnce() {
    return false;
  }

  @Override
  protected Object routeOf(Object call) throws Exception {
    Object realCall = OF_TRANSMITTER.getOrSelf(call);
    return Boolean.TRUE.equals(WEB_SOCKET.get(realCall)) ? WEB_SOCKETS : HOST.get(realCall);
  }

  @Override
  protected Object socketOf(Object call) {
    return null;
  }

  @Override
  protected long bytesConsumed(Object call) throws Exception {
    return Math.max(OkHttpExchanges.progressOn(OkHttpCalls.entryOf(call)), 0);
  }

  @Override
  protected int activity(Object call, int ofSocket) throws Exception {
    Object entry = OkHttpCalls.entryOf(call);
    Lease onConnection = Lease.on(entry);
    boolean reading = OkHttpExchanges.awaitsResponse(entry) || onConnection != null && onConnection.isInUse();
    return reading ? Recorder.READING : Recorder.UNKNOWN;
  }

  private final class Enqueue extends LeasewatchHook {
    @Override
    protected Object onEnter(Object dispatcher, Object asyncCall) throws Exception {
      Object call = callOf(asyncCall);
      Route route = CallSite.poolAtFirstUse(OkHttpDispatcher.this, dispatcher).route(dispatcher, routeOf(call));
      CallSite site = CallSite.here();
      site.keepWith(call);
      site.submit(route, Recorder.TIMEOUT_UNLIMITED, asyncCall);
      return null;
    }
  }

  private static final class Granted extends LeasewatchHook {
    @Override
    protected Object onEnter(Object asyncCall) throws Exception {
      Lease lease = Submission.take(asyncCall);
      if (lease != null) lease.granted(callOf(asyncCall), null);
      return null;
    }
  }

  /** A WebSocket's thread runs none of the application's code between messages, and would seem to have left. */
  private final class Running extends LeasewatchHook {
    @Override
    protected Object onEnter(Object asyncCall) throws Exception {
      Object call = callOf(asyncCall);
      Lease lease = slotOf(call);
      if (lease != null && !WEB_SOCKETS.equals(routeOf(call))) lease.handTo(Thread.currentThread());
      return null;
    }
  }

  private static final class Rejected extends LeasewatchHook {
    @Override
    protected Object onEnter(Object asyncCall) {
      Lease lease = Submission.take(asyncCall);
      if (lease != null) lease.gaveUp(false);
      return null;
    }
  }

  private static final class Finished extends LeasewatchHook {
    @Override
    protected Object onEnter(Object dispatcher, Object asyncCall) throws Exception {
      Streams.end(callOf(asyncCall));
      return null;
    }
  }
}
