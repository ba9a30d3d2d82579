package leasewatch.clients;

import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/**
 * java.net.http, from JDK 11. A lease is one exchange. Its entry is the plain connection under any TLS and tunnel, or
 * an HTTP/2 stream. The client can reach every body, so there is no handle.
 */
final class JdkHttpClient extends UnlimitedClient {
  private static final FieldPath CLIENT = new FieldPath("exchange.client");
  private static final FieldPath CALL = new FieldPath("exchange.multi");
  private static final FieldPath REQUEST = new FieldPath("exchange.request");
  private static final FieldPath TARGET = new FieldPath("uri");
  private static final FieldPath METHOD = new FieldPath("method");
  private static final FieldPath TIMEOUT = new FieldPath("timeout");
  private static final FieldPath CONNECT_TIMEOUT = new FieldPath("client.connectTimeout");
  private static final FieldPath CONNECTION = new FieldPath("connection");
  private static final FieldPath INNER = new FieldPath("plainConnection|delegate");
  private static final FieldPath SOCKET = new FieldPath("chan");
  private static final FieldPath OF_REQUEST = new FieldPath("http1Exchange");
  private static final FieldPath OF_RESPONSE = new FieldPath("exchange.exchImpl");
  private static final FieldPath STATUS = new FieldPath("statusCode");

  JdkHttpClient() {
    super("java.net.http");
  }

  @Override
  public List<Recipe> recipes() {
    String in = "jdk/internal/net/http/";
    LeasewatchHook begin = new Begin();
    LeasewatchHook streamEnded = new StreamEnded();
    return Arrays.asList(Recipe.pool(name, in + "HttpClientImpl")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("stop()", CommonHooks.POOL_CLOSING),
        Recipe.helper(in + "MultiExchange").constructed(new Called()),
        Recipe.pool(name, in + "Http1Exchange")
            .constructed(begin)
            .around("cancelImpl(Throwable)", new Failed())
            .afterCall(null, "apply(HttpResponse$ResponseInfo)", JdkHttpBodies.SUBSCRIBER_MADE),
        Recipe.pool(name, in + "Stream")
            .constructed(begin)
            .around("close()|cancelImpl(Throwable,*)", streamEnded)
            .beforeCall(null, "decrementStreamsCount(int)", streamEnded)
            .afterCall(null, "apply(HttpResponse$ResponseInfo)", JdkHttpBodies.SUBSCRIBER_MADE),
        Recipe.helper(in + "Http1Request").around("headers()", new Sending()),
        Recipe.helper(in + "Response").constructed(new Responded()),
        Recipe.helper(in + "HttpConnection").around("closeOrReturnToCache(*)", new Complete()),
        Recipe.helper(in + "ConnectionPool").around("returnToPool(HttpConnection)", new Returned()),
        Recipe.helper(in + "PlainHttpConnection")
            .around("connectAsync(*)", new Connecting())
            .around("close(*)", new Closed()));
  }

  @Override
  public Description describe(Release release) {
    return new Description("response", "upstream")
        .exchanges()
        .connectTimeout("HttpClient.Builder's connectTimeout")
        .readTimeout("HttpRequest.Builder's timeout")
        .returnLease("close the body on every path when it is an InputStream or a Stream of lines, and subscribe to it "
            + "when it is a publisher")
        .keepConnection("read the body to its end before closing it, or use BodyHandlers.discarding()")
        .outlivePeer("jdk.httpclient.keepalive.timeout");
  }

  @Override
  protected String version(Class<?> client) {
    return System.getProperty("java.specification.version");
  }

  @Override
  protected boolean owns(Object manager) {
    return manager.getClass().getName().endsWith(".HttpClientImpl");
  }

  @Override
  protected Collection<?> leasedEntries(Object client) {
    return null;
  }

  /** It is asked only about entries that a pool lists. */
  @Override
  protected Object routeOf(Object entry) {
    return null;
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return SOCKET.get(isStream(entry) ? plain(CONNECTION.get(CONNECTION.get(entry))) : entry);
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    return JdkHttpBodies.progressOn(entry);
  }

  @Override
  protected int activity(Object entry, int ofSocket) throws Exception {
    return JdkHttpBodies.activity(entry);
  }

  private static boolean isStream(Object exchange) {
    return exchange != null && exchange.getClass().getName().endsWith("Stream");
  }

  private static Object plain(Object connection) throws IllegalAccessException {
    return INNER.getOrSelf(INNER.getOrSelf(connection));
  }

  /** Null for a push, and for the request that sets up a tunnel, which is part of connecting. */
  static Object entryOf(Object exchange) throws IllegalAccessException {
    if (exchange == null || "CONNECT".equals(METHOD.get(REQUEST.get(exchange)))) return null;
    if (!isStream(exchange)) return plain(CONNECTION.get(exchange));
    return exchange.getClass().getName().endsWith("$PushedStream") ? null : exchange;
  }

  private static int millis(Object duration) {
    return duration == null ? Recorder.TIMEOUT_UNLIMITED : Timeouts.zeroIsUnlimited(((Duration) duration).toMillis());
  }

  private static void send(Object exchange) throws Exception {
    Object entry = entryOf(exchange);
    Lease lease = Lease.on(entry);
    if (lease == null) return;
    lease.connected();
    JdkHttpBodies.awaitResponse(entry);
    lease.sending(millis(TIMEOUT.get(REQUEST.get(exchange))));
  }

  private static final class Called extends LeasewatchHook {
    @Override
    protected Object onEnter(Object call) {
      CallSite.here().keepWith(call);
      return null;
    }
  }

  private final class Begin extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange) throws Exception {
      Object entry = entryOf(exchange);
      if (entry == null) return null;
      Object client = CLIENT.get(exchange);
      URI target = (URI) TARGET.get(REQUEST.get(exchange));
      HttpOrigin origin = new HttpOrigin(target.getScheme(), target.getHost(), target.getPort());
      Lease lease = CallSite.of(CALL.get(exchange))
                        .unheld(Pool.of(JdkHttpClient.this, client).route(client, origin), Recorder.TIMEOUT_UNKNOWN);
      if (lease == null) return null;
      lease.granted(entry, null);
      if (entry == exchange) send(exchange);
      return null;
    }
  }

  private static final class Connecting extends LeasewatchHook {
    @Override
    protected Object onEnter(Object connection) throws Exception {
      Lease lease = Lease.on(connection);
      if (lease == null) return null;
      lease.connecting(millis(CONNECT_TIMEOUT.get(connection)));
      lease.rebind();
      return null;
    }
  }

  private static final class Sending extends LeasewatchHook {
    @Override
    protected Object onEnter(Object request) throws Exception {
      send(OF_REQUEST.get(request));
      return null;
    }
  }

  private static final class Responded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object response) throws Exception {
      Object entry = entryOf(OF_RESPONSE.get(response));
      Lease lease = Lease.on(entry);
      int status = STATUS.getInt(response, 0);
      if (status == Streams.SWITCHING_PROTOCOLS) {
        Streams.end(entry);
      } else if (lease != null && status >= 200) {
        lease.responded(status);
      }
      return null;
    }
  }

  private static final class Failed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange, Object thrown) throws Exception {
      Object entry = entryOf(exchange);
      Lease lease = Lease.on(entry);
      // Closing a body early comes here too, as a failure.
      if (lease == null || !lease.isEstablishing() && !JdkHttpBodies.awaitsResponse(entry)) return null;
      boolean timedOut = thrown.getClass().getName().endsWith("TimeoutException");
      lease.failed(timedOut ? new SocketTimeoutException() : (Throwable) thrown);
      return null;
    }
  }

  private static final class Complete extends LeasewatchHook {
    @Override
    protected Object onEnter(Object connection) throws Exception {
      Lease lease = Lease.on(plain(connection));
      if (lease != null) lease.blame(Recorder.SERVER_CLOSE);
      return null;
    }
  }

  private static final class Returned extends LeasewatchHook {
    @Override
    protected Object onEnter(Object pool, Object connection) throws Exception {
      Lease lease = Lease.on(plain(connection));
      if (lease != null) lease.release(true, 0);
      return null;
    }
  }

  private static final class Closed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object connection) {
      Lease lease = Lease.on(connection);
      if (lease != null && lease.isEstablishing()) lease.failed(new ConnectException());
      Lease.entryClosed(connection);
      return null;
    }
  }

  private static final class StreamEnded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object stream) {
      Streams.end(stream);
      return null;
    }
  }
}
