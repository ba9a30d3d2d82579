package driver;

import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.LeakTrackingConnectionPool;
import org.eclipse.jetty.client.util.InputStreamResponseListener;

/** What Jetty 9 has in other places than Jetty 12. */
final class Listener extends InputStreamResponseListener {
  static final String HTTP_2_TRANSPORT = "org.eclipse.jetty.http2.client.http.HttpClientTransportOverHTTP2";

  static void trackLeaks(HttpClient client) {
    client.getTransport().setConnectionPoolFactory(destination
        -> new LeakTrackingConnectionPool(destination, client.getMaxConnectionsPerDestination(), destination));
  }
}
