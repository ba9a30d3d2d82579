package driver;

import java.io.IOException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import org.apache.http.HttpHost;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.impl.nio.client.CloseableHttpAsyncClient;
import org.apache.http.impl.nio.client.HttpAsyncClients;
import org.apache.http.impl.nio.conn.PoolingNHttpClientConnectionManager;
import org.apache.http.impl.nio.reactor.DefaultConnectingIOReactor;
import org.apache.http.impl.nio.reactor.IOReactorConfig;
import org.apache.http.nio.conn.NoopIOSessionStrategy;
import org.apache.http.nio.conn.SchemeIOSessionStrategy;
import org.apache.http.nio.conn.ssl.SSLIOSessionStrategy;
import org.apache.http.pool.PoolStats;

/** HttpAsyncClient 4.1. */
public final class Family implements Http {
  private final PoolingNHttpClientConnectionManager manager;
  private final CloseableHttpAsyncClient client;
  private final RequestConfig timeouts;

  public static Http open(Config config, Stage stage) throws IOException {
    return new Family(config);
  }

  private Family(Config config) throws IOException {
    RegistryBuilder<SchemeIOSessionStrategy> schemes = RegistryBuilder.create();
    schemes.register("http", NoopIOSessionStrategy.INSTANCE);
    if (config.tls != null) schemes.register("https", new SSLIOSessionStrategy(config.tls));
    ThreadFactory daemons = task -> {
      Thread thread = new Thread(task);
      thread.setDaemon(true);
      return thread;
    };
    manager = new PoolingNHttpClientConnectionManager(
        new DefaultConnectingIOReactor(IOReactorConfig.DEFAULT, daemons), schemes.build());
    if (config.perRoute != 0) manager.setDefaultMaxPerRoute(config.perRoute);
    if (config.total != 0) manager.setMaxTotal(config.total);
    timeouts = RequestConfig.custom()
                   .setConnectionRequestTimeout(config.leaseTimeoutMs)
                   .setConnectTimeout(config.connectTimeoutMs)
                   .setSocketTimeout(config.readTimeoutMs)
                   .setProxy(config.proxyPort == 0 ? null : new HttpHost("127.0.0.1", config.proxyPort))
                   .build();
    client = HttpAsyncClients.custom()
                 .setConnectionManager(manager)
                 .setDefaultRequestConfig(timeouts)
                 .setThreadFactory(daemons)
                 .build();
    client.start();
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    HttpGet request = new HttpGet(url);
    if (readTimeoutMs != 0) request.setConfig(RequestConfig.copy(timeouts).setSocketTimeout(readTimeoutMs).build());
    return Replies.finished(Replies.await(client.execute(request, null)).getStatusLine().getStatusCode());
  }

  @Override
  public int[] stats() {
    PoolStats stats = manager.getTotalStats();
    return new int[] {stats.getLeased(), stats.getPending(), stats.getAvailable()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown.getCause() instanceof TimeoutException;
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
