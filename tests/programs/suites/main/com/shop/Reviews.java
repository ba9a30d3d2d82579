package com.shop;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.http.HttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** A client and its server. It loses a lease on each call of fetch(), unless MENDED is in the environment. */
public final class Reviews implements AutoCloseable {
  public static final boolean MENDED = System.getenv("MENDED") != null;

  public final CloseableHttpClient http = HttpClients.custom().setMaxConnPerRoute(10).build();
  private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public Reviews() throws IOException {
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 1);
      exchange.getResponseBody().write('x');
      exchange.close();
    });
    server.start();
  }

  public HttpGet request() {
    return new HttpGet("http://127.0.0.1:" + server.getAddress().getPort());
  }

  public int fetch() throws IOException {
    HttpResponse response = http.execute(request()); // site
    if (MENDED) EntityUtils.consume(response.getEntity());
    return response.getStatusLine().getStatusCode();
  }

  public int fetchAndClose() throws IOException {
    return http.execute(request(), response -> response.getStatusLine().getStatusCode());
  }

  @Override
  public void close() throws IOException {
    http.close();
    server.stop(0);
  }
}
