package com.shop;

import driver.CannedSockets;
import driver.Stage;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpHost;
import org.apache.http.config.ConnectionConfig;
import org.apache.http.conn.routing.HttpRoute;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;

/** Leases while something runs out. At each checkpoint it holds exactly one lease that it knows of. */
public final class Exhaustion {
  private static final HttpRoute ROUTE = new HttpRoute(new HttpHost("canned.invalid", 80));
  private static PoolingHttpClientConnectionManager manager;
  private static final HttpClientConnection[] OUT = new HttpClientConnection[100_000];
  private static int out;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    stage.observe(()
                      -> new int[] {manager.getTotalStats().getLeased(), manager.getTotalStats().getPending(), 0},
        thrown -> false);
    String what = stage.option("what");
    List<FileInputStream> files = what.equals("descriptors") ? takeAllDescriptors() : new ArrayList<>();
    manager = CannedSockets.manager(OUT.length, OUT.length);
    manager.setDefaultConnectionConfig(ConnectionConfig.custom().setBufferSize(16).build());
    take();
    giveBack();
    for (FileInputStream file : files) file.close();

    if (what.equals("table")) {
      while (out < 66_000) take();
    } else if (what.equals("stack")) {
      for (int round = 0; round < 3; round++) overflow();
    } else if (what.equals("heap")) {
      for (int round = 0; round < 3; round++) fillHeap();
    } else if (what.equals("descriptors")) {
      // A service goes on loading classes.
      Thread.sleep(1200);
      new java.util.concurrent.Phaser().register();
      Thread.sleep(1000);
    }
    giveBack();
    take();
    stage.checkpoint();
    giveBack();
  }

  private static void take() throws Exception {
    OUT[out] = manager.requestConnection(ROUTE, null).get(1, TimeUnit.SECONDS); // site
    out++;
  }

  private static void giveBack() {
    for (; out > 0; OUT[--out] = null) manager.releaseConnection(OUT[out - 1], null, 0, TimeUnit.SECONDS);
  }

  /** Leases at each of the last depths on the way back up, so that every call in a hook overflows at some point. */
  private static int overflow() throws Exception {
    int fromBottom = 0;
    try {
      fromBottom = overflow() + 1;
      if (fromBottom < 300) {
        take();
        giveBack();
      }
    } catch (StackOverflowError expected) {
      return fromBottom;
    }
    return fromBottom;
  }

  /** Frees the heap a few bytes at a time, so that every allocation in a hook fails at some point. */
  private static void fillHeap() throws Exception {
    Object[] ballast = null;
    for (int size = 1 << 16; size > 0; size >>= 4) {
      try {
        while (true) ballast = new Object[] {ballast, new byte[size]};
      } catch (OutOfMemoryError full) {
        continue;
      }
    }
    for (int step = 0; step < 60 && ballast != null; step++, ballast = (Object[]) ballast[0]) {
      try {
        take();
        giveBack();
      } catch (OutOfMemoryError expected) {
        continue;
      }
    }
  }

  /** The class path's jars are opened first, and stay open. */
  private static List<FileInputStream> takeAllDescriptors() throws Exception {
    Exhaustion.class.getClassLoader().getResource("nothing");
    org.apache.commons.logging.LogFactory.getLog("early");
    Class.forName("driver.CannedSockets$Canned");
    Class.forName("driver.CannedSockets");
    java.net.InetAddress.getLoopbackAddress();
    List<FileInputStream> files = new ArrayList<>();
    try {
      while (true) files.add(new FileInputStream("/dev/null"));
    } catch (IOException none) {
      return files;
    }
  }
}
