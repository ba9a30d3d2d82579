package leasewatch.clients;

import java.lang.ref.WeakReference;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** One subscription to a call of Reactor Netty's HttpClient. Its retries and redirects each take a lease. */
final class ReactorRequest {
  private static final FieldPath OBSERVER = new FieldPath("obs");
  private static final FieldPath OBSERVERS = new FieldPath("observers");
  private static final FieldPath HANDLER = new FieldPath("handler");
  private static final FieldPath RESPONSE_TIMEOUT = new FieldPath("responseTimeout");
  private static final FieldPath STATUS = new FieldPath("responseState.response.status.code");
  private static final FieldPath INBOUND = new FieldPath("inbound");
  private static final FieldPath SUBSCRIBED = new FieldPath("subscribedOnce");
  private static final FieldPath DONE = new FieldPath("inboundDone");
  private static final FieldPath ERROR = new FieldPath("inboundError");
  private static final FieldPath DEMAND = new FieldPath("receiverDemand");
  /** Set once the event loop has been told to shut down. */
  private static final FieldPath SHUTDOWN_TIMEOUT = new FieldPath("channel.eventLoop.gracefulShutdownTimeout");
  private static final int MOST_OPERATORS = 8;
  private static final Notes<ReactorRequest> BY_HANDLER = new Notes<>();
  private static final Notes<ReactorRequest> BY_ENTRY = new Notes<>();

  final CallSite site;
  Lease lease;
  /** Whether the lease is on a stream, and not on a whole connection. */
  boolean multiplexed;
  private boolean sent;
  /** The operations that have the response; null until it comes. */
  private WeakReference<Object> answered;

  private ReactorRequest(CallSite site) {
    this.site = site;
  }

  static List<Recipe> recipes() {
    String connect = "http/client/HttpClientConnect";
    return Arrays.asList(Recipe.helper(connect + "$HttpClientHandler").constructed(new Begin()),
        Recipe.helper(connect + "$HttpIOHandlerObserver").around("onStateChange(*)", new Progress()),
        Recipe.helper(connect + "$HttpObserver").around("onUncaughtException(*)", new Failure()),
        Recipe.helper("http/client/HttpClientOperations").around("onInboundCancel()", new Cancel()));
  }

  /** Null unless the observer is that of an HTTP request. */
  static Object handlerOf(Object observer) throws IllegalAccessException {
    Object[] observers = (Object[]) OBSERVERS.get(observer);
    return HANDLER.get(observers == null ? observer : observers[0]);
  }

  /** Null for a plain TCP client, and for a request from before an attach. */
  static ReactorRequest of(Object borrower) throws IllegalAccessException {
    Object subscriber = borrower;
    for (int i = 0; i < MOST_OPERATORS && subscriber != null && OBSERVER.get(subscriber) == null; i++) {
      subscriber = ReactorPoolClient.DOWNSTREAM.get(subscriber);
    }
    return BY_HANDLER.get(handlerOf(OBSERVER.get(subscriber)));
  }

  static ReactorRequest on(Object entry) {
    return BY_ENTRY.get(entry);
  }

  /** The request may be null. The keys are what on() will be asked about. */
  static void granted(ReactorRequest request, Lease lease, Object... keys) {
    for (Object key : keys) BY_ENTRY.put(key, request);
    if (request == null) return;
    request.lease = lease;
    request.sent = false;
    request.answered = null;
  }

  /** Null until the response has come. A lease from before an attach has no request, but its channel still tells. */
  private static Object operationsOn(Object entry) throws IllegalAccessException {
    ReactorRequest request = on(entry);
    if (request == null) {
      Object operations = NettyChannels.attributeWith(entry, INBOUND);
      return hasResponse(operations) ? operations : null;
    }
    WeakReference<Object> answered = request.answered;
    return answered == null ? null : answered.get();
  }

  private static boolean hasResponse(Object operations) throws IllegalAccessException {
    return STATUS.getInt(operations, 0) != 0;
  }

  static boolean awaitsResponse(Object entry) throws IllegalAccessException {
    ReactorRequest request = on(entry);
    if (request != null) return request.sent && request.answered == null;
    Object operations = NettyChannels.attributeWith(entry, INBOUND);
    return operations != null && operations.getClass().getName().endsWith("HttpClientOperations")
        && !hasResponse(operations);
  }

  /** A subscriber that asks for nothing may be working through what it has. A WebSocket may only ever send. */
  static int activity(Object entry) throws IllegalAccessException {
    if (awaitsResponse(entry)) return Recorder.READING;
    Object operations = operationsOn(entry);
    if (operations == null || operations.getClass().getName().contains("Websocket")) return Recorder.UNKNOWN;
    Object inbound = INBOUND.get(operations);
    if (Boolean.FALSE.equals(SUBSCRIBED.get(inbound))) return Recorder.IDLE;
    return DEMAND.getLong(inbound, 0) > 0 ? Recorder.READING : Recorder.UNKNOWN;
  }

  /** The pool hears that a channel has closed before the request does. An earlier reason stands. */
  static void explainClose(Lease lease, Object entry) throws IllegalAccessException {
    if (SHUTDOWN_TIMEOUT.getLong(entry, 0) != 0 && activity(entry) == Recorder.IDLE) {
      lease.closedUnderCaller();
      return;
    }
    if (awaitsResponse(entry)) lease.failed(new ClosedChannelException());
    Object operations = operationsOn(entry);
    if (operations == null) return;
    lease.blame(ERROR.get(INBOUND.get(operations)) != null ? Recorder.IO_ERROR : Recorder.SERVER_CLOSE);
  }

  private static final class Begin extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler) {
      BY_HANDLER.put(handler, new ReactorRequest(HandOver.takeOrHere()));
      return null;
    }
  }

  private static final class Progress extends LeasewatchHook {
    @Override
    protected Object onEnter(Object observer, Object operations, Object state) throws Exception {
      ReactorRequest request = state instanceof Enum ? BY_HANDLER.get(HANDLER.get(observer)) : null;
      if (request == null || request.lease == null) return null;
      switch (((Enum<?>) state).name()) {
        case "REQUEST_PREPARED":
          // Without this setting, an operator or a handler of Netty's may still bound the read.
          Duration timeout = (Duration) RESPONSE_TIMEOUT.get(operations);
          request.sent = true;
          request.lease.sending(
              timeout == null ? Recorder.TIMEOUT_UNKNOWN : Timeouts.zeroIsUnlimited(timeout.toMillis()));
          break;
        case "RESPONSE_RECEIVED":
          request.answered = new WeakReference<>(operations);
          request.lease.responded(STATUS.getInt(operations, 0));
          break;
        case "UPGRADE_SUCCESSFUL":
          request.multiplexed = true;
          break;
        default:
          break;
      }
      return null;
    }
  }

  private static final class Failure extends LeasewatchHook {
    @Override
    protected Object onEnter(Object observer, Object connection, Object thrown) throws Exception {
      ReactorRequest request = BY_HANDLER.get(HANDLER.get(observer));
      String type = thrown.getClass().getName();
      if (request == null || request.lease == null || type.contains(".http.client.Redirect")) return null;
      request.lease.failed(NettyChannels.asInJdk(thrown));
      return null;
    }
  }

  private static final class Cancel extends LeasewatchHook {
    @Override
    protected Object onEnter(Object operations) throws Exception {
      Lease lease = Lease.on(NettyChannels.innermost(operations));
      if (lease != null && Boolean.FALSE.equals(DONE.get(INBOUND.get(operations)))) lease.blame(Recorder.ABORTED);
      return null;
    }
  }
}
