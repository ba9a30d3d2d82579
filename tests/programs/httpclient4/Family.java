package driver;

import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.TimeUnit;
import org.apache.http.HttpHost;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.client.methods.HttpRequestBase;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.ConnectionPoolTimeoutException;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.socket.PlainConnectionSocketFactory;
import org.apache.http.conn.ssl.SSLConnectionSocketFactory;
import org.apache.http.entity.EntityTemplate;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.pool.PoolStats;

/** HttpClient 4.3 to 4.5. */
public final class Family implements Http {
  private final PoolingHttpClientConnectionManager manager;
  private final CloseableHttpClient client;
  private final RequestConfig timeouts;

  public static Http open(Config config, Stage stage) throws ReflectiveOperationException {
    return new Family(config, stage);
  }

  private Family(Config config, Stage stage) throws ReflectiveOperationException {
    RegistryBuilder<ConnectionSocketFactory> schemes = RegistryBuilder.create();
    schemes.register("http", PlainConnectionSocketFactory.getSocketFactory());
    if (config.tls != null) schemes.register("https", new SSLConnectionSocketFactory(config.tls));
    manager = new PoolingHttpClientConnectionManager(schemes.build());
    if (config.perRoute != 0) manager.setDefaultMaxPerRoute(config.perRoute);
    if (config.total != 0) manager.setMaxTotal(config.total);
    if (config.validateAfterMs != new Config().validateAfterMs) {
      manager.getClass().getMethod("setValidateAfterInactivity", int.class).invoke(manager, config.validateAfterMs);
    }
    timeouts = RequestConfig.custom()
                   .setConnectionRequestTimeout(unsetIfZero(config.leaseTimeoutMs))
                   .setConnectTimeout(unsetIfZero(config.connectTimeoutMs))
                   .setSocketTimeout(unsetIfZero(config.readTimeoutMs))
                   .setProxy(config.proxyPort == 0 ? null : new HttpHost("127.0.0.1", config.proxyPort))
                   .build();
    client = HttpClients.custom().setConnectionManager(manager).setDefaultRequestConfig(timeouts).build();
    if (config.evictor) stage.repeat(1, 500, () -> manager.closeIdleConnections(1, TimeUnit.SECONDS));
  }

  private static int unsetIfZero(int timeout) {
    return timeout == 0 ? -1 : timeout;
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    HttpGet request = new HttpGet(url);
    if (readTimeoutMs != 0) request.setConfig(RequestConfig.copy(timeouts).setSocketTimeout(readTimeoutMs).build());
    return execute(request);
  }

  @Override
  public Reply post(String url, Upload body) throws IOException {
    HttpPost request = new HttpPost(url);
    request.setEntity(new EntityTemplate((OutputStream out) -> body.writeTo(out)));
    return execute(request);
  }

  private Reply execute(HttpRequestBase request) throws IOException {
    CloseableHttpResponse response = client.execute(request);
    return Replies.of(
        response.getStatusLine().getStatusCode(), () -> response.getEntity().getContent(), request::abort, response);
  }

  @Override
  public int[] stats() {
    PoolStats stats = manager.getTotalStats();
    return new int[] {stats.getLeased(), stats.getPending(), stats.getAvailable()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof ConnectionPoolTimeoutException;
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
