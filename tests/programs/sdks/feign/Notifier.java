package com.shop;

import driver.Stage;
import feign.Feign;
import feign.RequestLine;
import feign.Response;
import feign.httpclient.ApacheHttpClient;
import org.apache.http.impl.client.HttpClients;

/** A raw response is ignored. Feign buffers a short body, which returns its lease, but not a chunked one. */
public final class Notifier {
  interface Hooks {
    @RequestLine("GET /") Response shortBody();

    @RequestLine("GET /?chunked=1") Response chunkedBody();
  }

  private static Hooks hooks;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    hooks = Feign.builder()
                .client(new ApacheHttpClient(HttpClients.custom().setMaxConnPerRoute(10).build()))
                .target(Hooks.class, stage.option("url"));
    for (int i = 0; i < 3; i++) notifyBoth(stage);
    stage.checkpoint();
  }

  private static void notifyBoth(Stage stage) {
    hooks.shortBody();
    Response response = hooks.chunkedBody(); // site
    if (stage.fixed) response.close();
  }
}
