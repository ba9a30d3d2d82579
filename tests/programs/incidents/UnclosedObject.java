package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.util.concurrent.atomic.AtomicInteger;

/** A large pool with no lease timeout leaks slowly, and then threads pile up with no exception. */
public final class UnclosedObject {
  private static final int SLOTS = 1024;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(
        stage, new Config().limits(SLOTS, SLOTS).leaseTimeout(0).connectTimeout(50_000).readTimeout(50_000));
    AtomicInteger calls = new AtomicInteger();
    stage.repeat(1, 100, () -> {
      calls.incrementAndGet();
      peek(stage, http);
    });
    stage.checkpoint();
    stage.join();
    while (calls.getAndIncrement() < SLOTS) peek(stage, http);
    stage.spawn(20, () -> peek(stage, http));
    stage.checkpoint();
    if (stage.fixed) stage.join();
  }

  private static void peek(Stage stage, Http http) throws Exception {
    Reply object = http.get(stage.url("size=500")); // site
    if (object.body().read() < 0 || stage.fixed) object.consume();
  }
}
