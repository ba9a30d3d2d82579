package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Reply;
import driver.Stage;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** Makes one GET and says so. Then for each line of input, makes GETs flat out for that many milliseconds. */
public final class Gets {
  private static final int[] LATENCIES_NS = new int[1 << 21];
  private static final AtomicInteger DONE = new AtomicInteger();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    int threads = stage.number("threads", 1);
    int slots = Math.min(threads, 256);
    Http http = Clients.open(stage, new Config().limits(slots, slots));
    String url = stage.option("url");
    int readSize = stage.number("readSize", 8192);
    get(http, url, new byte[readSize]);
    System.out.println("{}");

    BufferedReader rounds = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = rounds.readLine()) != null;) {
      long end = System.nanoTime() + Long.parseLong(line) * 1_000_000;
      DONE.set(0);
      stage.spawn(threads, () -> Depth.descend(stage.number("depth", 0), () -> {
        byte[] buffer = new byte[readSize];
        // Each thread makes one at least, however late it starts.
        for (long start = System.nanoTime(), finish = start - 1; finish < start || start < end; start = finish) {
          get(http, url, buffer);
          finish = System.nanoTime();
          LATENCIES_NS[DONE.getAndIncrement() & LATENCIES_NS.length - 1] =
              (int) Math.min(finish - start, Integer.MAX_VALUE);
        }
      }));
      stage.join();
      System.out.printf("{\"gets\": %d}%n", DONE.get());
      // Sorting comes after the test has read the clock, which it says with an empty line.
      rounds.readLine();
      int count = Math.min(DONE.get(), LATENCIES_NS.length);
      Arrays.sort(LATENCIES_NS, 0, count);
      System.out.printf("{\"p99_ns\": %d}%n", LATENCIES_NS[count * 99 / 100]);
    }
    System.exit(0);
  }

  private static void get(Http http, String url, byte[] buffer) throws Exception {
    try (Reply reply = http.get(url); InputStream body = reply.body()) {
      while (body.read(buffer) >= 0) continue;
    }
  }
}
