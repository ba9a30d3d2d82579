package com.shop;

import driver.Clients;
import driver.Config;
import driver.Family;
import driver.Http;
import driver.Stage;
import javax.net.ssl.SSLContext;

/** A client is built for each upload, and never closed. */
public final class ClientPerUpload {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http shared = stage.fixed ? Clients.open(stage, new Config()) : null;
    SSLContext tls = stage.tls();
    for (int i = 1; i <= stage.number("uploads", 60); i++) {
      upload(stage, shared, tls);
      if (i % stage.number("collectEvery", 25) == 0) System.gc();
    }
    stage.checkpoint();
  }

  private static void upload(Stage stage, Http shared, SSLContext tls) throws Exception {
    Config config = new Config();
    config.tls = tls;
    Http http = shared != null ? shared : Family.open(config, stage); // site
    (stage.is("download") ? http.get(stage.url("")) : http.post(stage.url(""), out -> out.write(1))).consume();
  }
}
