package driver;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.client.AbstractConnectionPool;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.HttpClientTransport;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.eclipse.jetty.util.thread.ScheduledExecutorScheduler;

/** Jetty's client. Its own timeout covers the whole request, so a timer here aborts only those that still queue. */
final class Family extends HttpPool {
  private final HttpClient client;
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(HttpPool::daemon);
  private final int waitMs;

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    this.waitMs = waitMs;
    client = stage.is("streams") ? new HttpClient(http2()) : new HttpClient();
    QueuedThreadPool threads = new QueuedThreadPool();
    threads.setDaemon(true);
    client.setExecutor(threads);
    client.setScheduler(new ScheduledExecutorScheduler("timeouts", true));
    client.setMaxConnectionsPerDestination(limit);
    client.setIdleTimeout(stage.number("idleTimeout", 200_000));
    if (Boolean.getBoolean("trackLeaks")) Listener.trackLeaks(client);
    client.start();
  }

  /** By name, because its jars are there only for the tests of HTTP/2. */
  private static HttpClientTransport http2() throws ReflectiveOperationException {
    Class<?> sessions = Class.forName("org.eclipse.jetty.http2.client.HTTP2Client");
    Class<?> transport = Class.forName(Listener.HTTP_2_TRANSPORT);
    return (HttpClientTransport) transport.getConstructor(sessions).newInstance(
        sessions.getConstructor().newInstance());
  }

  @Override
  Runnable start(String url, CompletableFuture<Unread> response) {
    var request = client.newRequest(url);
    var queued = new CompletableFuture<Void>();
    Listener body = new Listener();
    request.onRequestBegin(begun -> queued.complete(null))
        .onResponseHeaders(head -> {
          if (!response.complete(unread(body.getInputStream()))) head.abort(new CancellationException());
        })
        .onComplete(result -> {
          if (result.isFailed()) response.completeExceptionally(result.getFailure());
        })
        .send(body);
    timer.schedule(() -> {
      if (waitMs != 0 && queued.complete(null)) request.abort(new TimeoutException());
    }, waitMs, TimeUnit.MILLISECONDS);
    return () -> request.abort(new CancellationException());
  }

  @Override
  public int[] stats() throws Exception {
    Object destination = client.getDestinations().get(0);
    var pool = (AbstractConnectionPool) destination.getClass().getMethod("getConnectionPool").invoke(destination);
    int queued = (Integer) destination.getClass().getMethod("getQueuedRequestCount").invoke(destination);
    return new int[] {pool.getActiveConnectionCount(), queued, pool.getIdleConnectionCount()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof TimeoutException;
  }

  @Override
  public void close() throws Exception {
    client.stop();
  }
}
