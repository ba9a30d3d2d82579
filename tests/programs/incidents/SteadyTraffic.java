package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** Calls arrive at a steady rate, whatever the test makes the upstream do. */
public final class SteadyTraffic {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Config config = new Config().limits(4, 20).leaseTimeout(1000);
    config.connectTimeout(stage.number("connectTimeout", 0)).readTimeout(stage.number("readTimeout", 0));
    Http http = Clients.open(stage, config);
    for (int i = stage.number("warmUp", 0); i > 0; i--) fetch(stage, http);
    stage.checkpoint();
    stage.repeat(1, stage.number("pause", 150), () -> stage.spawn(1, () -> fetch(stage, http)));
    stage.checkpoint();
    if (!stage.is("stuck")) stage.join();
  }

  private static void fetch(Stage stage, Http http) throws Exception {
    http.get(stage.url(stage.option("query"))).consume(); // site
  }
}
