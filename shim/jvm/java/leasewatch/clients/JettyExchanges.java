package leasewatch.clients;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.SocketTimeoutException;
import java.nio.Buffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeoutException;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;
import leasewatch.pool.Submission;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** A request of Jetty's client, from the grant of its channel to its end. */
final class JettyExchanges {
  static final FieldPath EXCHANGE = new FieldPath("_exchange");
  private static final FieldPath CHANNEL = new FieldPath("_channel");
  private static final FieldPath END_POINT = new FieldPath("connection._endPoint|_endp");
  private static final FieldPath SESSION_END_POINT = new FieldPath("session.endPoint");
  private static final FieldPath UNDER_TLS = new FieldPath("this$0._endPoint");
  private static final FieldPath SOCKET = new FieldPath("_channel");
  private static final FieldPath LISTENING = new FieldPath("_fillInterest._interested.value");
  private static final FieldPath REQUEST = new FieldPath("request");
  private static final FieldPath IDLE_TIMEOUT = new FieldPath("request.idleTimeout");
  private static final FieldPath USUAL_IDLE_TIMEOUT = new FieldPath("_idleTimeout");
  private static final FieldPath STATUS = new FieldPath("response.status");
  private static final FieldPath REQUEST_FAILURE = new FieldPath("requestFailure");
  private static final FieldPath RESPONSE_FAILURE = new FieldPath("responseFailure");
  private static final FieldPath CHUNKS = new FieldPath("chunks|chunkCallbacks");
  private static final FieldPath CHUNK = new FieldPath("chunk");
  private static final FieldPath BYTES = new FieldPath("buffer|byteBuffer|_byteBuffer");
  /** The InputStreamResponseListener of a request. What other listeners have in hand cannot be seen. */
  private static final Notes<WeakReference<Object>> STREAMS = new Notes<>();

  private JettyExchanges() {}

  static List<Recipe> recipes() {
    List<Recipe> recipes = new ArrayList<>();
    for (String in : new String[] {"jetty/client/", "jetty/client/transport/"}) {
      Collections.addAll(recipes,
          Recipe.helper(in + "HttpChannel")
              .around("associate(HttpExchange)", new Associate())
              .around("disassociate(HttpExchange)", new Disassociate()),
          Recipe.helper(in + "HttpExchange").around("abort(Throwable,*)", new Abort()),
          Recipe.helper(in + "HttpReceiver").around("responseHeaders(HttpExchange)", new Responded()));
    }
    for (String in : new String[] {"jetty/client/http/", "jetty/client/transport/internal/"}) {
      recipes.add(Recipe.helper(in + "HttpChannelOverHTTP")
              .beforeCall("exchangeTerminated(*)", "close(*)|remove()", new Closing())
              .around("release()", new Kept()));
    }
    for (String in : new String[] {"jetty/client/util/", "jetty/client/"}) {
      recipes.add(Recipe.helper(in + "InputStreamResponseListener").around("onHeaders(Response)", new Streamed()));
    }
    return recipes;
  }

  static void giveUp(Object exchange, boolean timedOut) {
    Lease lease = Submission.take(exchange);
    if (lease != null) lease.gaveUp(timedOut);
  }

  static Object socketOf(Object channel) throws IllegalAccessException {
    Object socket = SOCKET.get(plainEndPointOf(channel));
    return socket instanceof SocketChannel ? socket : null;
  }

  private static Object plainEndPointOf(Object channel) throws IllegalAccessException {
    Object endPoint = END_POINT.get(channel);
    return UNDER_TLS.getOrSelf(endPoint != null ? endPoint : SESSION_END_POINT.get(channel));
  }

  static boolean awaitsResponse(Object channel) throws IllegalAccessException {
    return STATUS.getInt(EXCHANGE.get(channel), -1) == 0;
  }

  /** Null unless the body goes to an InputStream. */
  private static Queue<?> chunksOn(Object channel) throws IllegalAccessException {
    WeakReference<Object> listener = STREAMS.get(REQUEST.get(EXCHANGE.get(channel)));
    return listener == null ? null : (Queue<?>) CHUNKS.get(listener.get());
  }

  static int activity(Object channel) throws IllegalAccessException {
    if (awaitsResponse(channel)) return Recorder.READING;
    Queue<?> chunks = chunksOn(channel);
    if (chunks != null && chunks.isEmpty()) return Recorder.READING;
    if (chunks != null) return progressOn(channel) < 0 ? Recorder.UNKNOWN : Recorder.IDLE;
    return LISTENING.get(END_POINT.get(channel)) != null ? Recorder.READING : Recorder.UNKNOWN;
  }

  /** How far the caller has read into what has arrived; negative if nothing has. */
  static long progressOn(Object channel) throws IllegalAccessException {
    Queue<?> chunks = chunksOn(channel);
    Object next = chunks == null ? null : chunks.peek();
    Object bytes = BYTES.get(CHUNK.getOrSelf(next));
    return bytes instanceof Buffer ? (long) System.identityHashCode(next) + ((Buffer) bytes).position() : -1;
  }

  private static boolean isWholeConnection(Object channel) {
    return channel.getClass().getName().endsWith("OverHTTP");
  }

  private static final class Associate extends LeasewatchHook {
    @Override
    protected Object onEnter(Object channel, Object exchange) throws Exception {
      Lease lease = Submission.take(exchange);
      if (lease == null) return null;
      lease.granted(channel, null);
      long idleTimeout = IDLE_TIMEOUT.getLong(exchange, -1);
      if (idleTimeout < 0) idleTimeout = USUAL_IDLE_TIMEOUT.getLong(plainEndPointOf(channel), -1);
      lease.sending(idleTimeout < 0 ? Recorder.TIMEOUT_UNKNOWN : Timeouts.zeroIsUnlimited(idleTimeout));
      return lease;
    }

    /** It was aborted on its way here. */
    @Override
    protected void onReturn(Object lease, Object channel, Object associated) {
      if (lease != null && Boolean.FALSE.equals(associated) && Lease.on(channel) == lease) Streams.end(channel);
    }
  }

  private static final class Abort extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange, Object failure) throws Exception {
      giveUp(exchange, failure instanceof TimeoutException);
      Object channel = CHANNEL.get(exchange);
      Lease lease = EXCHANGE.get(channel) == exchange ? Lease.on(channel) : null;
      if (lease != null && failure instanceof TimeoutException && activity(channel) == Recorder.IDLE) {
        lease.takenBack(Recorder.EXPIRED);
      }
      return null;
    }
  }

  private static final class Responded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object receiver, Object exchange) throws Exception {
      Lease lease = Lease.on(CHANNEL.get(exchange));
      int status = STATUS.getInt(exchange, 0);
      if (lease != null && (status >= 200 || status == Streams.SWITCHING_PROTOCOLS)) lease.responded(status);
      return null;
    }
  }

  private static final class Streamed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object listener, Object response) throws Exception {
      STREAMS.put(REQUEST.get(response), new WeakReference<>(listener));
      return null;
    }
  }

  /** A whole connection is then either kept or closed, and the hooks for those end its lease. */
  private static final class Disassociate extends LeasewatchHook {
    @Override
    protected Object onEnter(Object channel, Object exchange) throws Exception {
      Lease lease = EXCHANGE.get(channel) == exchange ? Lease.on(channel) : null;
      if (lease == null) return null;
      Object failure =
          RESPONSE_FAILURE.get(exchange) != null ? RESPONSE_FAILURE.get(exchange) : REQUEST_FAILURE.get(exchange);
      if (failure == null) {
        lease.blame(Recorder.SERVER_CLOSE);
      } else if (failure instanceof TimeoutException) {
        lease.failed(new SocketTimeoutException());
      } else if (!(failure instanceof IOException)) {
        lease.blame(Recorder.ABORTED);
      } else if (!(failure instanceof AsynchronousCloseException)) {
        lease.failed((Throwable) failure);
      }
      if (!isWholeConnection(channel)) Streams.end(channel);
      return null;
    }
  }

  private static final class Kept extends LeasewatchHook {
    @Override
    protected Object onEnter(Object channel) {
      Lease lease = Lease.on(channel);
      if (lease != null) lease.release(true, 0);
      return null;
    }
  }

  private static final class Closing extends LeasewatchHook {
    @Override
    protected Object onEnter(Object channel) {
      Lease.entryClosed(channel);
      return null;
    }
  }
}
