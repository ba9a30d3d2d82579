package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.util.ArrayList;
import java.util.List;

/** One loop opens more streams than there are slots. */
public final class OpeningLoop {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(3, 20).leaseTimeout(stage.number("waitMs", 0)));
    stage.spawn(1, () -> merge(stage, http));
    if (stage.is("givesUp")) stage.join();
    stage.checkpoint();
    if (stage.fixed) stage.join();
  }

  private static void merge(Stage stage, Http http) throws Exception {
    List<Reply> parts = new ArrayList<>();
    try {
      for (int i = 0; i < 5; i++) {
        if (stage.is("givesUp")) http.get(stage.url("size=1")).consume();
        parts.add(http.get(stage.url("size=20000"))); // site
        if (stage.fixed) parts.get(i).consume();
      }
    } finally {
      for (Reply part : parts) part.close();
    }
  }
}
