package com.shop;

import static org.junit.Assert.assertEquals;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.http.HttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;
import org.junit.Test;

/** Passes either way, and closes its client afterwards. */
public class ReviewsTest {
  @Test
  public void fetchesReviews() throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 1);
      exchange.getResponseBody().write('x');
      exchange.close();
    });
    server.start();
    try (CloseableHttpClient http = HttpClients.createDefault()) {
      HttpResponse response = http.execute(new HttpGet("http://127.0.0.1:" + server.getAddress().getPort()));
      assertEquals(200, response.getStatusLine().getStatusCode());
      if (!Boolean.getBoolean("leak")) EntityUtils.consume(response.getEntity());
    } finally {
      server.stop(0);
    }
  }
}
