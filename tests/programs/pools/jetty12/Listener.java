package driver;

import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.InputStreamResponseListener;

/** What Jetty 12 has in other places than Jetty 9. */
final class Listener extends InputStreamResponseListener {
  static final String HTTP_2_TRANSPORT = "org.eclipse.jetty.http2.client.transport.HttpClientTransportOverHTTP2";

  static void trackLeaks(HttpClient client) {
    throw new UnsupportedOperationException("Jetty 12 takes no stacks");
  }
}
