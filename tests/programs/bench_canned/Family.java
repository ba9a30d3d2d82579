package driver;

import java.io.IOException;
import java.io.InputStream;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** The whole of HttpClient 4 on sockets that answer from memory, where a small cost is not lost in the kernel's. */
public final class Family implements Http {
  private final CloseableHttpClient client =
      HttpClients.custom().setConnectionManager(CannedSockets.manager(1, 1)).build();

  public static Http open(Config config, Stage stage) {
    return new Family();
  }

  @Override
  public Reply get(String url, int readTimeoutMs) throws IOException {
    CloseableHttpResponse response = client.execute(new HttpGet(url));
    return new Reply() {
      @Override
      public int status() {
        return response.getStatusLine().getStatusCode();
      }

      @Override
      public InputStream body() throws IOException {
        return response.getEntity().getContent();
      }

      @Override
      public void abort() {
        throw new UnsupportedOperationException();
      }

      @Override
      public void close() throws IOException {
        response.close();
      }
    };
  }

  @Override
  public int[] stats() {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return false;
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
