package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Calls arrive at a fixed rate, however many are waiting, and no wait ever times out. */
public final class Arrivals {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(stage.number("limit", 2), 500).leaseTimeout(0).readTimeout(0));
    for (int i = 0; i < stage.number("warmUp", 0); i++) fetch(stage, http);
    stage.checkpoint();
    ExecutorService callers = Executors.newFixedThreadPool(1000);
    ScheduledExecutorService clock = Executors.newScheduledThreadPool(1);
    clock.scheduleAtFixedRate(()
                                  -> callers.execute(() -> stage.attempt(() -> fetch(stage, http))),
        0, stage.number("gap", 0), TimeUnit.MILLISECONDS);
    stage.checkpoint();
    clock.shutdown();
    callers.shutdown();
    callers.awaitTermination(1, TimeUnit.MINUTES);
  }

  private static void fetch(Stage stage, Http http) throws Exception {
    http.get(stage.url("")).consume(); // site
  }
}
