package driver;

import com.shop.Http2Server;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionPoolMetrics;
import reactor.netty.resources.ConnectionProvider;

/**
 * Reactor Netty, with each call subscribed on another thread than the one that built it. With "streams", it speaks
 * HTTP/2 on one connection to a server of its own, which allows as many streams as the limit.
 */
final class Family extends HttpPool {
  private final ConnectionProvider provider;
  private final HttpClient client;
  private final boolean streams;
  private volatile ConnectionPoolMetrics metrics;

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    streams = stage.is("streams");
    ConnectionProvider.Builder builder =
        ConnectionProvider.builder("shop").maxConnections(streams ? 1 : limit).pendingAcquireMaxCount(-1);
    if (waitMs != 0) builder.pendingAcquireTimeout(Duration.ofMillis(waitMs));
    builder.metrics(true, () -> (name, id, address, own) -> {
      if (name.startsWith("http2") == streams) metrics = own;
    });
    provider = builder.build();
    HttpProtocol[] protocols = {streams ? HttpProtocol.H2C : HttpProtocol.HTTP11};
    if (stage.is("upgrade")) protocols = new HttpProtocol[] {HttpProtocol.H2C, HttpProtocol.HTTP11};
    client = HttpClient.create(provider).protocol(protocols).responseTimeout(Duration.ofSeconds(200));
    if (streams) Http2Server.serve(stage, limit);
  }

  @Override
  Runnable start(String url, CompletableFuture<Unread> response) {
    Disposable call = client.get()
                          .uri(url)
                          .responseConnection((head, connection) -> Mono.just(connection))
                          .subscribeOn(Schedulers.single())
                          .subscribe(connection -> {
                            if (!response.complete(() -> connection.inbound().receive().then().block()))
                              connection.dispose();
                          }, response::completeExceptionally);
    // A call that is disposed of stays in the queue, and nobody would hear that it has timed out there.
    return stage.option("wait").isEmpty() ? call::dispose : () -> {};
  }

  @Override
  public int[] stats() throws Exception {
    int leased = streams ? (Integer) field(field(metrics, "delegate"), "acquired") : metrics.acquiredSize();
    return new int[] {leased, metrics.pendingAcquireSize(), metrics.idleSize()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof TimeoutException;
  }

  @Override
  public void close() {
    provider.disposeLater().block();
  }
}
