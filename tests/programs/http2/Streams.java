package com.shop;

import driver.Stage;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hc.client5.http.async.methods.SimpleRequestBuilder;
import org.apache.hc.client5.http.config.TlsConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.Message;
import org.apache.hc.core5.http.URIScheme;
import org.apache.hc.core5.http.impl.bootstrap.HttpAsyncServer;
import org.apache.hc.core5.http.nio.AsyncRequestConsumer;
import org.apache.hc.core5.http.nio.AsyncServerRequestHandler;
import org.apache.hc.core5.http.nio.entity.DiscardingEntityConsumer;
import org.apache.hc.core5.http.nio.support.BasicRequestConsumer;
import org.apache.hc.core5.http.nio.support.BasicResponseProducer;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http2.HttpVersionPolicy;
import org.apache.hc.core5.http2.impl.nio.bootstrap.H2ServerBootstrap;
import org.apache.hc.core5.pool.PoolStats;

/** Many requests at once share one HTTP/2 connection to a server in the same process. */
public final class Streams {
  private static final class SlowHandler implements AsyncServerRequestHandler<Message<HttpRequest, Void>> {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @Override
    public AsyncRequestConsumer<Message<HttpRequest, Void>> prepare(
        HttpRequest request, EntityDetails body, HttpContext context) {
      return new BasicRequestConsumer<>(new DiscardingEntityConsumer<Void>());
    }

    @Override
    public void handle(Message<HttpRequest, Void> request, ResponseTrigger trigger, HttpContext context) {
      timer.schedule(() -> {
        trigger.submitResponse(new BasicResponseProducer(200, "ok"), context);
        return null;
      }, 20, TimeUnit.MILLISECONDS);
    }
  }

  @SuppressWarnings("deprecation")
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HttpAsyncServer server = H2ServerBootstrap.bootstrap()
                                 .setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_2)
                                 .setCanonicalHostName("127.0.0.1")
                                 .register("*", new SlowHandler())
                                 .create();
    server.start();
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0);
    String url = "http://127.0.0.1:"
        + ((InetSocketAddress) server.listen(loopback, URIScheme.HTTP).get().getAddress()).getPort();

    PoolingAsyncClientConnectionManager manager =
        PoolingAsyncClientConnectionManagerBuilder.create()
            .setDefaultTlsConfig(TlsConfig.custom().setVersionPolicy(HttpVersionPolicy.FORCE_HTTP_2).build())
            .setMessageMultiplexing(true)
            .setMaxConnPerRoute(20)
            .build();
    CloseableHttpAsyncClient client = HttpAsyncClients.custom().setConnectionManager(manager).build();
    client.start();
    stage.observe(() -> {
      PoolStats stats = manager.getTotalStats();
      return new int[] {stats.getLeased(), stats.getPending(), stats.getAvailable()};
    }, thrown -> false);
    client.execute(SimpleRequestBuilder.get(url).build(), null).get();
    stage.spawn(10, () -> {
      for (int i = 0; i < 20; i++) client.execute(SimpleRequestBuilder.get(url).build(), null).get();
    });
    stage.join();
    stage.checkpoint();
    System.exit(0);
  }
}
