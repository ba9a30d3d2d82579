package com.shop;

import driver.CannedSockets;
import driver.Stage;
import java.io.IOException;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** Makes so many calls to so many hosts, from one pool or from a new pool each, and again after each checkpoint. */
public final class Crawler {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    try (CloseableHttpClient shared = open()) {
      for (int round = 0; round < 2; round++) {
        for (int call = 0; call < stage.number("calls", 0); call++) {
          CloseableHttpClient http = stage.is("poolPerCall") ? open() : shared;
          fetch(http, call % stage.number("hosts", 1));
          if (http != shared) http.close();
        }
        stage.checkpoint();
      }
    }
  }

  private static CloseableHttpClient open() {
    return HttpClients.createMinimal(CannedSockets.manager(2, 20));
  }

  private static void fetch(CloseableHttpClient http, int host) throws IOException {
    EntityUtils.consume(http.execute(new HttpGet("http://host-" + host + ".invalid/200")).getEntity());
  }
}
