package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** Parsing a gzipped body throws part of the way through, and the stream is never closed. */
public final class UnclosedStream {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(10, 20));
    openFiveConnections(stage, http);
    for (int i = 0; i < 3; i++) stage.attempt(() -> download(stage, http));
    stage.checkpoint();
  }

  private static void openFiveConnections(Stage stage, Http http) throws IOException {
    List<Reply> replies = new ArrayList<>();
    for (int i = 0; i < 5; i++) replies.add(http.get(stage.url("")));
    for (Reply reply : replies) reply.consume();
  }

  private static void download(Stage stage, Http http) throws IOException {
    InputStream body = http.get(stage.url("gzip=1&size=40000")).body(); // site
    try {
      parse(body);
      body.close();
    } finally {
      if (stage.fixed) body.close();
    }
  }

  private static void parse(InputStream body) throws IOException {
    if (body.read(new byte[100]) > 0) throw new IOException("not JSON");
  }
}
