package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.io.InputStream;
import java.util.concurrent.SynchronousQueue;

/** Leases that are old, and all in good order. Each has a pool of one slot, which it fills with nobody waiting. */
public final class Healthy {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Config config = new Config().limits(1, 1).readTimeout(0);
    Http poll = Clients.open(stage, config);
    stage.spawn(1, () -> poll.get(stage.url("hold=head")).consume());

    Http events = Clients.open(stage, config);
    stage.spawn(1, () -> events.get(stage.url("hold=body")).consume());

    // The whole body is in the client's buffer, so the socket shows no progress. The response itself is collected.
    Http slow = Clients.open(stage, config);
    InputStream kept = slow.get(stage.url("size=2000")).body();
    stage.spawn(1, () -> {
      while (!stage.stopping() && kept.read() >= 0) Thread.sleep(200);
      kept.close();
    });

    Http handedOver = Clients.open(stage, config);
    SynchronousQueue<Reply> queue = new SynchronousQueue<>();
    stage.spawn(1, () -> queue.take().consume());
    queue.put(handedOver.get(stage.url("hold=body")));

    Http upload = Clients.open(stage, config);
    stage.spawn(1,
        ()
            -> upload
                .post(stage.url(""),
                    out -> {
                      while (!stage.stopping()) stage.attempt(() -> Thread.sleep(100));
                      out.write(1);
                    })
                .consume());

    Clients.open(stage, config).get(stage.url("idle_limit=0.1")).consume();
    stage.checkpoint();
    stage.join();
  }
}
