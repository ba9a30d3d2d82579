package com.shop;

import driver.Stage;

/** Starts the HTTP/2-only client of HttpClient 5. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    org.apache.hc.client5.http.impl.async.HttpAsyncClients.createHttp2Default().start();
    stage.checkpoint();
    System.exit(0);
  }
}
