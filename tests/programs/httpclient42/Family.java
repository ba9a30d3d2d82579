package driver;

import java.io.IOException;
import org.apache.http.HttpHost;
import org.apache.http.HttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.client.methods.HttpRequestBase;
import org.apache.http.conn.ConnectionPoolTimeoutException;
import org.apache.http.entity.EntityTemplate;
import org.apache.http.pool.PoolStats;

/** The API of HttpClient 4.2. Its classes are named in full, because an import of one would be a warning. */
@SuppressWarnings("deprecation")
public final class Family implements Http {
  private final org.apache.http.impl.conn.PoolingClientConnectionManager manager;
  private final org.apache.http.impl.client.DefaultHttpClient client;

  public static Http open(Config config, Stage stage) {
    return new Family(config);
  }

  private Family(Config config) {
    manager = new org.apache.http.impl.conn.PoolingClientConnectionManager();
    if (config.tls != null) {
      manager.getSchemeRegistry().register(new org.apache.http.conn.scheme.Scheme(
          "https", 443, new org.apache.http.conn.ssl.SSLSocketFactory(config.tls)));
    }
    if (config.perRoute != 0) manager.setDefaultMaxPerRoute(config.perRoute);
    if (config.total != 0) manager.setMaxTotal(config.total);
    client = new org.apache.http.impl.client.DefaultHttpClient(manager);
    client.getParams()
        .setLongParameter("http.conn-manager.timeout", config.leaseTimeoutMs)
        .setIntParameter("http.connection.timeout", config.connectTimeoutMs)
        .setIntParameter("http.socket.timeout", config.readTimeoutMs);
    if (config.proxyPort != 0)
      client.getParams().setParameter("http.route.default-proxy", new HttpHost("127.0.0.1", config.proxyPort));
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    HttpGet request = new HttpGet(url);
    if (readTimeoutMs != 0) request.getParams().setIntParameter("http.socket.timeout", readTimeoutMs);
    return execute(request);
  }

  @Override
  public Reply post(String url, Upload body) throws IOException {
    HttpPost request = new HttpPost(url);
    request.setEntity(new EntityTemplate(body::writeTo));
    return execute(request);
  }

  private Reply execute(HttpRequestBase request) throws IOException {
    HttpResponse response = client.execute(request);
    return Replies.of(response.getStatusLine().getStatusCode(),
        () -> response.getEntity().getContent(), request::abort, request::releaseConnection);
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
  public void close() {
    manager.shutdown();
  }
}
