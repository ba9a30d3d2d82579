package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;

/** What wraps a compressed body loses the response. */
public final class GzipOnly {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(4, 20));
    for (int i = 1; i <= 15; i++) {
      boolean compressed = i % 5 == 0;
      Reply reply = http.get(stage.url(compressed ? "gzip=1&size=20000" : "")); // site
      if (!compressed || stage.fixed) reply.consume();
    }
    stage.checkpoint();
  }
}
