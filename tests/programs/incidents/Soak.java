package com.shop;

import driver.Clients;
import driver.Config;
import driver.Family;
import driver.Http;
import driver.Stage;

/** Healthy calls, churn and a starved pool, with clients that leak and are replaced, for as long as it is left. */
public final class Soak {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http shared = Clients.open(stage, new Config().limits(2, 20).leaseTimeout(100));
    stage.repeat(4, 100, () -> shared.get(stage.url("delay=0.1")).consume());
    stage.repeat(1, 50, () -> shared.get(stage.url("")).close());
    stage.repeat(1, 2000, () -> {
      try (Http brief = Family.open(new Config(), stage)) {
        brief.get(stage.url("status=503"));
        System.gc();
        Thread.sleep(2000);
      }
    });
    stage.checkpoint();
  }
}
