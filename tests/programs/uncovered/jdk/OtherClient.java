package com.shop;

import driver.Stage;

/** Makes one request through the JDK's client. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    java.net.http.HttpClient.newHttpClient().send(
        java.net.http.HttpRequest.newBuilder(java.net.URI.create(url)).build(),
        java.net.http.HttpResponse.BodyHandlers.discarding());
    stage.checkpoint();
    System.exit(0);
  }
}
