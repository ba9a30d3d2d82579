package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** The server closes a kept connection just as a request is sent, which not even a reactor can foresee. */
public final class DroppedOnReuse {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config());
    for (int i = 0; i < 6; i++) {
      String url = stage.url(i % 2 == 0 ? "" : "drop_once=" + i);
      stage.attempt(() -> http.get(url).consume()); // site
      Thread.sleep(300);
    }
    stage.checkpoint();
  }
}
