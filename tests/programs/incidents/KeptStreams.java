package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** A job keeps part-read streams in a list until it ends. */
public final class KeptStreams {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(4, 20));
    List<InputStream> streams = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      InputStream stream = http.get(stage.url("size=20000")).body(); // site
      if (stream.read(new byte[10]) < 0 || stage.fixed) stream.close();
      streams.add(stream);
    }
    stage.spawn(8, () -> http.get(stage.url("")).consume());
    stage.checkpoint();
    if (stage.is("forget")) System.exit(streams.size() - 4);
    for (InputStream stream : streams) stream.close();
    stage.join();
    stage.checkpoint();
  }
}
