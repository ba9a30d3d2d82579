package com.shop;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;

/** A service whose payment provider becomes slow after three seconds. It ends by itself after two minutes. */
public final class Shop {
  private static final int CUSTOMERS = 12;
  private static volatile int paymentMs = 10;

  private Shop() {}

  public static void main(String[] args) throws Exception {
    OrderService orders = new OrderService("http://127.0.0.1:" + startPaymentServer() + "/charge");
    for (int i = 0; i < 30; i++) orders.checkout();
    for (int i = 0; i < CUSTOMERS; i++) {
      new Thread(() -> shop(orders), "http-exec-" + i).start();
      Thread.sleep(40);
    }
    Thread.sleep(3000);
    paymentMs = 1500;
    Thread.sleep(120_000);
    System.exit(0);
  }

  private static void shop(OrderService orders) {
    for (int order = 0; order < 1000; order++) {
      try {
        orders.checkout();
      } catch (IOException | SQLException failure) {
        System.out.println(failure);
      }
      pause(ThreadLocalRandom.current().nextInt(100, 500));
    }
  }

  private static void pause(int millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static int startPaymentServer() throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/", exchange -> {
      pause(paymentMs);
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    server.start();
    return server.getAddress().getPort();
  }
}
