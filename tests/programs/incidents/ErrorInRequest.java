package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;
import java.io.IOException;

/** An Error during a request shuts the pool down, and every later call fails. */
public final class ErrorInRequest {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config());
    http.get(stage.url("")).consume();
    if (stage.is("close")) {
      http.close(); // close
    } else {
      upload(stage, http);
    }
    for (int i = 0; i < 5; i++) stage.attempt(() -> http.get(stage.url("")).consume());
    stage.checkpoint();
  }

  private static void upload(Stage stage, Http http) {
    Http.Upload failing = out -> {
      if (stage.fixed) throw new IOException("the file is too large");
      throw new OutOfMemoryError("the file is too large");
    };
    try {
      http.post(stage.url(""), failing).consume(); // site
    } catch (IOException | OutOfMemoryError logged) {
      System.gc();
    }
  }
}
