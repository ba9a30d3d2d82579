package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** A short burst of callers meets a pool that is too small for it. */
public final class Bursts {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http =
        Clients.open(stage, new Config().limits(stage.number("limit", 0), stage.number("total", 0)).leaseTimeout(1000));
    for (int i = 0; i < 10; i++) fetch(stage, http);
    stage.spawn(30, () -> fetch(stage, http));
    stage.join();
    stage.checkpoint();
  }

  private static void fetch(Stage stage, Http http) throws Exception {
    http.get(stage.url("delay=0.1")).consume(); // site
  }
}
