package com.shop;

import driver.CannedSockets;
import driver.Stage;
import org.apache.http.HttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** Runs flat out, far past the budget for stacks, and leaks a successful response before each checkpoint. */
public final class LeaksOnCue {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    CloseableHttpClient http = HttpClients.createMinimal(CannedSockets.manager(10, 10));
    for (int round = 0; round < 10; round++) {
      for (int i = 0; i < (round == 0 ? 200_000 : 20_000); i++) fetch(http, false);
      fetch(http, true);
      stage.checkpoint();
    }
    http.close();
  }

  private static void fetch(CloseableHttpClient http, boolean leak) throws Exception {
    HttpResponse response = http.execute(new HttpGet("http://canned.invalid/200")); // site
    if (!leak) EntityUtils.consume(response.getEntity());
  }
}
