package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;

/** The responses that are lost have one thing in common, which the others lack. */
public final class LostAlike {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(10, 20));
    for (int i = 0; i < 30; i++) fetch(stage, http, i % 6 == 5 ? stage.option("lost") : "");
    stage.checkpoint();
  }

  private static void fetch(Stage stage, Http http, String oddity) throws Exception {
    Thread caller = Thread.currentThread();
    // The upload runs once the lease is granted, and a blocking socket takes no notice of an interrupt.
    Http.Upload body = out -> {
      if (oddity.equals("interrupt")) caller.interrupt();
    };
    Reply reply = http.post(stage.url("size=20000&" + oddity + "=1"), body); // site
    Thread.interrupted();
    if (oddity.isEmpty()) reply.consume();
  }
}
