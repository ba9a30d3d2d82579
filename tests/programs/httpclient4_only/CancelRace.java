package com.shop;

import driver.Stage;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.ManagedHttpClientConnectionFactory;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.util.EntityUtils;

/** A request is cancelled in the instant that it is granted a slot. Older pools lose that slot. */
public final class CancelRace {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    AtomicReference<HttpGet> toCancel = new AtomicReference<>();
    // The pool makes a connection object between deciding to grant and granting, which is the instant to hit.
    PoolingHttpClientConnectionManager manager = new PoolingHttpClientConnectionManager((route, config) -> { // pool
      if (toCancel.get() != null) toCancel.getAndSet(null).abort();
      return ManagedHttpClientConnectionFactory.INSTANCE.create(route, config);
    });
    stage.observe(() -> new int[] {manager.getTotalStats().getLeased(), 0, 0}, thrown -> false);
    try (CloseableHttpClient http = HttpClients.custom().setConnectionManager(manager).build()) {
      HttpGet cancelled = new HttpGet(stage.url(""));
      toCancel.set(cancelled);
      stage.attempt(() -> http.execute(cancelled).close());
      Thread.interrupted();
      EntityUtils.consume(http.execute(new HttpGet(stage.url(""))).getEntity());
      stage.checkpoint();
    }
  }
}
