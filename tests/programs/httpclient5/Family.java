package driver;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.TimeoutException;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ConnectionRequestTimeoutException;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;
import org.apache.hc.core5.pool.PoolStats;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;

/** HttpClient 5 classic, through the calls that every release has. */
@SuppressWarnings("deprecation")
public final class Family implements Http {
  private final PoolingHttpClientConnectionManager manager;
  private final CloseableHttpClient client;
  private final RequestConfig timeouts;

  public static Http open(Config config, Stage stage) {
    return new Family(config, stage);
  }

  private Family(Config config, Stage stage) {
    PoolingHttpClientConnectionManagerBuilder pool = PoolingHttpClientConnectionManagerBuilder.create();
    if (config.tls != null)
      pool.setSSLSocketFactory(new org.apache.hc.client5.http.ssl.SSLConnectionSocketFactory(config.tls));
    if (!stage.option("policy").isEmpty())
      pool.setPoolConcurrencyPolicy(PoolConcurrencyPolicy.valueOf(stage.option("policy")));
    manager = pool.setMaxConnPerRoute(config.perRoute)
                  .setMaxConnTotal(config.total)
                  .setValidateAfterInactivity(TimeValue.ofMilliseconds(config.validateAfterMs))
                  .build();
    Timeout lease = config.leaseTimeoutMs == 0 ? Timeout.ofDays(365) : Timeout.ofMilliseconds(config.leaseTimeoutMs);
    timeouts = RequestConfig.custom()
                   .setConnectionRequestTimeout(stage.is("noWait") ? Timeout.DISABLED : lease)
                   .setConnectTimeout(Timeout.ofMilliseconds(config.connectTimeoutMs))
                   .setResponseTimeout(Timeout.ofMilliseconds(config.readTimeoutMs))
                   .setProxy(config.proxyPort == 0 ? null : new HttpHost("127.0.0.1", config.proxyPort))
                   .build();
    client = HttpClients.custom()
                 .setConnectionManager(manager)
                 .setDefaultRequestConfig(timeouts)
                 .setRetryStrategy(new RetryOnlyFailures())
                 .build();
    if (config.evictor) stage.repeat(1, 500, () -> manager.closeIdle(TimeValue.ofSeconds(1)));
  }

  /** As HttpClient 4 does, so that the incidents count the same in both. */
  private static final class RetryOnlyFailures extends org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy {
    @Override
    public boolean retryRequest(HttpResponse response, int attempt, HttpContext context) {
      return false;
    }
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    HttpGet request = new HttpGet(url);
    if (readTimeoutMs != 0)
      request.setConfig(RequestConfig.copy(timeouts).setResponseTimeout(Timeout.ofMilliseconds(readTimeoutMs)).build());
    return execute(request);
  }

  @Override
  public Reply post(String url, Upload body) throws IOException {
    HttpPost request = new HttpPost(url);
    request.setEntity(new EntityTemplate(-1, ContentType.DEFAULT_BINARY, null, body::writeTo));
    return execute(request);
  }

  private Reply execute(HttpUriRequestBase request) throws IOException {
    CloseableHttpResponse response = client.execute(request);
    return Replies.of(response.getCode(), () -> response.getEntity().getContent(), request::abort, response);
  }

  @Override
  public int[] stats() {
    PoolStats stats = manager.getTotalStats();
    return new int[] {stats.getLeased(), stats.getPending(), stats.getAvailable()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    // The off-lock pool can time out with no message, on which that exception's constructor itself throws.
    String timeout = ConnectionRequestTimeoutException.class.getName();
    return thrown instanceof ConnectionRequestTimeoutException || thrown.getCause() instanceof TimeoutException
        || Arrays.stream(thrown.getStackTrace()).anyMatch(frame -> frame.getClassName().equals(timeout));
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
