package driver;

import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** java.net.http, which has no limit and no counts of its own. */
final class Family extends HttpPool {
  private final HttpClient client;

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    HttpClient.Builder builder = HttpClient.newBuilder().connectTimeout(Duration.ofSeconds(60));
    client = (stage.tls() == null ? builder : builder.sslContext(stage.tls())).build();
  }

  @Override
  Runnable start(String url, CompletableFuture<Unread> response) throws Exception {
    HttpRequest request = HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofSeconds(200)).build();
    InputStream body = client.send(request, HttpResponse.BodyHandlers.ofInputStream()).body();
    response.complete(unread(body));
    return () -> {};
  }

  @Override
  public int[] stats() {
    return new int[3];
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return false;
  }

  @Override
  public void close() {}
}
