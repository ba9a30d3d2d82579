package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;

/** Long polls fill the pool that short calls share. */
public final class LongPolls {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Config config = new Config().limits(3, 20).leaseTimeout(1000).readTimeout(stage.number("readTimeout", 0));
    Http http = Clients.open(stage, config);
    Http polls = stage.fixed ? Clients.open(stage, config) : http;
    for (int i = 0; i < 10; i++) lookUp(stage, http);
    stage.repeat(3, 0, () -> poll(stage, polls));
    stage.repeat(2, 100, () -> lookUp(stage, http));
    stage.checkpoint();
    stage.join();
  }

  private static void poll(Stage stage, Http http) throws Exception {
    http.get(stage.url("delay=3.5"), stage.number("pollTimeout", 0)).consume(); // site
  }

  private static void lookUp(Stage stage, Http http) throws Exception {
    http.get(stage.url("")).consume(); // victim
  }
}
