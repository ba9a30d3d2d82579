package com.shop;

import driver.CannedSockets;
import driver.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** Goes through many hosts and clients, and then leaks both slots of one route, with 28 callers behind them. */
public final class Worn {
  /** Keeps the collector from finding the closed clients. */
  private static final List<Object> KEPT = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    CloseableHttpClient shared = open();
    if (!stage.is("keep")) fetch(shared, "reviews");
    for (int half = 0; half < 2; half++) {
      for (int host = 0; host < stage.number("hosts", 0) / 2; host++) fetch(shared, "host-" + half + '-' + host);
      for (int made = 0; made < stage.number("clients", 0) / 2; made++) {
        try (CloseableHttpClient own = open()) {
          fetch(own, "tenant-" + half + '-' + made);
          if (stage.is("keep")) KEPT.add(own);
        }
      }
      stage.checkpoint();
    }
    CloseableHttpClient http = stage.is("keep") ? open() : shared;
    stage.spawn(30, () -> http.execute(new HttpGet("http://reviews.invalid/503"))); // site
    stage.checkpoint();
  }

  private static CloseableHttpClient open() {
    return HttpClients.createMinimal(CannedSockets.manager(2, 20));
  }

  private static void fetch(CloseableHttpClient http, String host) throws IOException {
    EntityUtils.consume(http.execute(new HttpGet("http://" + host + ".invalid/200")).getEntity());
  }
}
