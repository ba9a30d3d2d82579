package com.shop;

import driver.CannedSockets;
import driver.Stage;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** Loses one response from each of so many hosts. */
public final class LeaksToHosts {
  private static CloseableHttpClient http;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    int hosts = stage.number("hosts", 0);
    http = HttpClients.createMinimal(CannedSockets.manager(2, 2 * hosts));
    for (int host = 0; host < hosts; host++) http.execute(new HttpGet("http://host-" + host + ".invalid/200"));
    stage.checkpoint();
  }
}
