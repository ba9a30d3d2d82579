package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** Traffic never stops, and two slots are lost before each checkpoint. */
public final class LosesUnderLoad {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(4, 20).leaseTimeout(200_000));
    stage.repeat(4, 20, () -> http.get(stage.url("size=20000")).consume());
    for (int round = 0; round < stage.number("rounds", 1); round++) {
      for (int i = 0; i < 2; i++) http.get(stage.url("size=20000"));
      stage.checkpoint();
    }
    stage.join();
    stage.checkpoint();
  }
}
