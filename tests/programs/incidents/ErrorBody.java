package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;

/** The body is read only when the status is 200, and then errors with a body arrive. */
public final class ErrorBody {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(3, 20).leaseTimeout(200).withEvictor()); // pool
    for (int i = 0; i < 20; i++) fetch(stage, http, "status=200");
    for (int i = 0; i < 6; i++) {
      String query = "size=20000&status=" + (502 + i % 2);
      stage.attempt(() -> fetch(stage, http, query));
    }
    stage.checkpoint();
    if (stage.is("close")) http.close();
  }

  private static void fetch(Stage stage, Http http, String query) throws Exception {
    Reply reply = http.get(stage.url(query)); // site
    if (reply.status() == 200 || stage.fixed) reply.consume();
  }
}
