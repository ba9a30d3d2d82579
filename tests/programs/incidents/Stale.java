package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** The server closes idle connections sooner than the client checks them. */
public final class Stale {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().validateAfter(stage.fixed ? 100 : 60_000));
    for (int i = 0; i < 4; i++) {
      http.get(stage.url("idle_limit=0.3")).consume(); // site
      Thread.sleep(i < 3 ? 900 : 0);
    }
    stage.checkpoint();
  }
}
