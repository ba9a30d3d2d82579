package driver;

import java.io.IOException;
import java.util.concurrent.TimeoutException;
import org.apache.hc.client5.http.async.methods.SimpleHttpRequest;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManagerBuilder;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.core5.concurrent.DefaultThreadFactory;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.pool.PoolStats;
import org.apache.hc.core5.util.Timeout;

/** HttpClient 5, asynchronous. */
@SuppressWarnings("deprecation")
public final class Family implements Http {
  private final PoolingAsyncClientConnectionManager manager;
  private final CloseableHttpAsyncClient client;
  private final RequestConfig timeouts;

  public static Http open(Config config, Stage stage) {
    return new Family(config);
  }

  private Family(Config config) {
    PoolingAsyncClientConnectionManagerBuilder pool = PoolingAsyncClientConnectionManagerBuilder.create();
    if (config.tls != null) pool.setTlsStrategy(new DefaultClientTlsStrategy(config.tls));
    manager = pool.setMaxConnPerRoute(config.perRoute).setMaxConnTotal(config.total).build();
    timeouts = RequestConfig.custom()
                   .setConnectionRequestTimeout(Timeout.ofMilliseconds(config.leaseTimeoutMs))
                   .setConnectTimeout(Timeout.ofMilliseconds(config.connectTimeoutMs))
                   .setResponseTimeout(Timeout.ofMilliseconds(config.readTimeoutMs))
                   .setProxy(config.proxyPort == 0 ? null : new HttpHost("127.0.0.1", config.proxyPort))
                   .build();
    client = HttpAsyncClients.custom()
                 .setConnectionManager(manager)
                 .setDefaultRequestConfig(timeouts)
                 .setThreadFactory(new DefaultThreadFactory("reactor", true))
                 .build();
    client.start();
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    SimpleHttpRequest request = new SimpleHttpRequest("GET", java.net.URI.create(url));
    if (readTimeoutMs != 0)
      request.setConfig(RequestConfig.copy(timeouts).setResponseTimeout(Timeout.ofMilliseconds(readTimeoutMs)).build());
    return Replies.finished(Replies.await(client.execute(request, null)).getCode());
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
