package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;

/** Only the start of an endless body is wanted, and closing reads on. */
public final class FirstLine {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(3, 20).readTimeout(0));
    stage.spawn(5, () -> header(stage, http));
    stage.checkpoint();
    stage.join();
  }

  private static void header(Stage stage, Http http) throws Exception {
    Reply reply = http.get(stage.url("hold=body")); // site
    if (reply.body().read() < 0 || stage.fixed) {
      reply.abort();
    } else {
      reply.body().close(); // busy
    }
  }
}
