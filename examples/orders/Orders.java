package com.shop;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;

/** A service that calls a reviews server, which starts to answer 503. It ends by itself after two minutes. */
public final class Orders {
  private static final int WORKERS = 3;

  private Orders() {}

  public static void main(String[] args) throws Exception {
    ReviewClient reviews = new ReviewClient("http://127.0.0.1:" + startReviewsServer() + "/reviews");
    for (int i = 0; i < WORKERS; i++) new Thread(() -> takeOrders(reviews), "orders-" + i).start();
    // A real service makes enough garbage to be collected every so often.
    for (int second = 0; second < 120; second++) {
      Thread.sleep(1000);
      System.gc();
    }
    System.exit(0);
  }

  private static void takeOrders(ReviewClient reviews) {
    for (int order = 0; order < 10_000; order++) {
      try {
        reviews.fetch();
      } catch (IOException failure) {
        System.out.println(failure);
      }
    }
  }

  private static int startReviewsServer() throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    AtomicInteger requests = new AtomicInteger();
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> {
      boolean healthy = requests.incrementAndGet() <= 200;
      byte[] body = new byte[healthy ? 300 : 20_000];
      exchange.sendResponseHeaders(healthy ? 200 : 503, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
    return server.getAddress().getPort();
  }
}
