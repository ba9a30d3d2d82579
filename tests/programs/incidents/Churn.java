package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;

/** Every response is closed unread or aborted, no timeout is set, and retries hide failures. */
public final class Churn {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Config config = stage.fixed ? new Config() : new Config().leaseTimeout(0).connectTimeout(0).readTimeout(0);
    Http http = Clients.open(stage, config);
    for (int i = 0; i < 80; i++) ping(stage, http, i < 2 ? "drop_once=" + i : stage.option("query"));
    stage.checkpoint();
  }

  private static void ping(Stage stage, Http http, String query) throws Exception {
    try (Reply reply = http.get(stage.url(query))) { // site
      if (stage.fixed || stage.is("consume")) {
        reply.consume();
      } else if (stage.is("abort")) {
        reply.abort();
      }
    }
  }
}
