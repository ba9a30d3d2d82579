package com.shop;

import driver.Stage;

/** Makes one request through Jetty's client. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    org.eclipse.jetty.client.HttpClient client = new org.eclipse.jetty.client.HttpClient();
    client.start();
    client.GET(url);
    stage.checkpoint();
    System.exit(0);
  }
}
