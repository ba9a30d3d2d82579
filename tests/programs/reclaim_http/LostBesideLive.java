package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.io.InputStream;
import java.util.concurrent.CountDownLatch;

/** Three of four slots are lost. A response that is still being read has the last, and callers queue. */
public final class LostBesideLive {
  private static final int LIVE_BYTES = 50_000;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config().limits(4, 20).leaseTimeout(200_000).readTimeout(200_000));
    CountDownLatch answered = new CountDownLatch(1);
    stage.spawn(1, () -> {
      try (Reply reply = http.get(stage.url("hold=body&size=" + LIVE_BYTES)); InputStream body = reply.body()) {
        answered.countDown();
        int bytes = 0;
        while (body.read() >= 0) bytes++;
        if (bytes != LIVE_BYTES) throw new IllegalStateException("cut short at " + bytes);
      }
    });
    answered.await();
    for (int i = 0; i < 3; i++) http.get(stage.url("size=20000")); // site
    stage.spawn(8, () -> http.get(stage.url("status=200")).consume());
    while (http.stats()[1] < 8) Thread.sleep(10);
    stage.checkpoint();
    stage.join();
    stage.checkpoint();
  }
}
