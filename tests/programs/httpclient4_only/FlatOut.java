package com.shop;

import driver.CannedSockets;
import driver.Stage;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.conn.ConnectionPoolTimeoutException;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.util.EntityUtils;

/** Many threads take a set number of leases, as fast as they can or at a set rate, and leak one every so often. */
public final class FlatOut {
  private static final long MOST_LATE_NS = 50_000_000;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    int leases = stage.number("leases", 0);
    int leakEvery = stage.number("leakEvery", 0);
    int collectEvery = stage.number("collectEvery", Integer.MAX_VALUE);
    long gapNs = 1_000_000_000L / stage.number("perSecond", Integer.MAX_VALUE);
    PoolingHttpClientConnectionManager manager = CannedSockets.manager(stage.number("slots", 0), 10_000);
    CloseableHttpClient http = HttpClients.createMinimal(manager);
    stage.observe(()
                      -> new int[] {manager.getTotalStats().getLeased(), 0, manager.getTotalStats().getAvailable()},
        thrown -> thrown instanceof ConnectionPoolTimeoutException);

    AtomicInteger taken = new AtomicInteger();
    long[] start = {System.nanoTime()};
    stage.spawn(stage.number("threads", 1), () -> {
      for (int number; (number = taken.incrementAndGet()) <= leases;) {
        long lateNs = System.nanoTime() - start[0] - number * gapNs;
        if (lateNs < -1_000_000) Thread.sleep(1);
        // Making up for a long stall would be a burst far above the rate.
        if (gapNs != 0 && lateNs > MOST_LATE_NS) start[0] += lateNs - MOST_LATE_NS;
        boolean leak = number % leakEvery == 0;
        String url = "http://canned.invalid/" + (leak ? stage.number("leakStatus", 200) : 200);
        boolean[] done = {false};
        while (!done[0]) stage.attempt(() -> done[0] = descend(14, http, url, leak));
        if (number % collectEvery == 0) System.gc();
      }
    });
    stage.join();
    stage.checkpoint();
    http.close();
  }

  private static boolean descend(int frames, CloseableHttpClient http, String url, boolean leak) throws Exception {
    if (frames > 0) return descend(frames - 1, http, url, leak);
    HttpGet request = new HttpGet(url);
    request.setConfig(RequestConfig.custom().setConnectionRequestTimeout(1).build());
    HttpResponse response = http.execute(request); // site
    if (!leak) EntityUtils.consume(response.getEntity());
    return true;
  }
}
