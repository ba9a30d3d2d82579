package com.shop;

import driver.Stage;

/** Makes one request through Reactor Netty. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    reactor.netty.http.client.HttpClient.create().get().uri(url).responseContent().aggregate().asString().block();
    stage.checkpoint();
    System.exit(0);
  }
}
