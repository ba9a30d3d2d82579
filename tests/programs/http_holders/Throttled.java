package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** Other work uses up the process's CPU time, while a quick upstream's answers wait to be read. */
public final class Throttled {
  private static volatile long sum;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(2, 20));
    for (int i = 0; i < 40; i++) fetch(stage, http);
    stage.checkpoint();
    stage.spawn(2, () -> {
      while (!stage.stopping()) sum++;
    });
    stage.repeat(16, 0, () -> fetch(stage, http));
    stage.checkpoint();
    stage.join();
  }

  private static void fetch(Stage stage, Http http) throws Exception {
    http.get(stage.url("delay=0.02")).consume(); // site
  }
}
