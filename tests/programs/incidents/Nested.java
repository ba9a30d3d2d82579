package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.util.concurrent.CyclicBarrier;

/** Each thread keeps a result open while it makes a second call, on as many slots as threads. */
public final class Nested {
  private static final int THREADS = 3;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(THREADS, 20).leaseTimeout(stage.number("leaseTimeout", 0)));
    CyclicBarrier allHaveOne = new CyclicBarrier(THREADS);
    stage.spawn(THREADS, () -> search(stage, http, allHaveOne));
    stage.checkpoint();
    if (stage.fixed || stage.number("leaseTimeout", 0) != 0) stage.join();
  }

  private static void search(Stage stage, Http http, CyclicBarrier allHaveOne) throws Exception {
    try (Reply results = http.get(stage.url("size=20000"))) { // site
      if (stage.fixed) results.consume();
      allHaveOne.await();
      http.get(stage.url("")).consume(); // inner
    }
  }
}
