package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hc.client5.http.classic.ExecRuntime;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpHost;
import org.apache.http.conn.routing.HttpRoute;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.protocol.BasicHttpContext;

/** HikariCP and Apache's clients. */
public class LeaseBench extends Leasing {
  @Override
  Pool open() throws Exception {
    ServerSocket listener = new ServerSocket(0, 4096, InetAddress.getLoopbackAddress());
    List<Socket> accepted = new ArrayList<>();
    Thread acceptor = new Thread(() -> {
      try {
        while (true) accepted.add(listener.accept());
      } catch (java.io.IOException closed) {
        accepted.clear();
      }
    });
    acceptor.setDaemon(true);
    acceptor.start();
    return client.equals("hikaricp")   ? hikari()
        : client.equals("httpclient4") ? httpClient4(listener)
                                       : httpClient5(listener);
  }

  private Pool hikari() {
    HikariDataSource source = new HikariDataSource();
    source.setJdbcUrl("jdbc:h2:mem:bench");
    source.setMaximumPoolSize(slots);
    source.setLeakDetectionThreshold(peer.equals("detector") ? 60_000 : 0);
    return route -> source.getConnection().close();
  }

  private static InetAddress loopbackNamed(int route) throws Exception {
    return InetAddress.getByAddress("host" + route, InetAddress.getLoopbackAddress().getAddress());
  }

  @SuppressWarnings("deprecation")
  private Pool httpClient4(ServerSocket listener) throws Exception {
    PoolingHttpClientConnectionManager manager = new PoolingHttpClientConnectionManager();
    manager.setDefaultMaxPerRoute(slots);
    manager.setMaxTotal(slots * routes);
    manager.setValidateAfterInactivity(-1);
    if (peer.equals("micrometer"))
      new io.micrometer.core.instrument.binder.httpcomponents
          .PoolingHttpClientConnectionManagerMetricsBinder(manager, "bench")
          .bindTo(new SimpleMeterRegistry());
    HttpHost[] hosts = new HttpHost[routes];
    for (int i = 0; i < routes; i++) hosts[i] = new HttpHost(loopbackNamed(i), listener.getLocalPort());
    return index -> {
      // The client makes a new key for each request too.
      HttpRoute route = new HttpRoute(hosts[index]);
      HttpClientConnection connection = manager.requestConnection(route, null).get(10, TimeUnit.SECONDS);
      if (!connection.isOpen()) {
        manager.connect(connection, route, 10_000, new BasicHttpContext());
        manager.routeComplete(connection, route, new BasicHttpContext());
      }
      manager.releaseConnection(connection, null, 0, TimeUnit.SECONDS);
    };
  }

  /** Through the class that the client itself leases with, which is not public. */
  private Pool httpClient5(ServerSocket listener) throws Exception {
    org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager manager =
        new org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager();
    org.apache.hc.core5.http.HttpHost host =
        new org.apache.hc.core5.http.HttpHost("http", loopbackNamed(0), listener.getLocalPort());
    org.apache.hc.client5.http.protocol.HttpClientContext context =
        org.apache.hc.client5.http.protocol.HttpClientContext.create();
    java.lang.reflect.Constructor<?> runtimes =
        Class.forName("org.apache.hc.client5.http.impl.classic.InternalExecRuntime").getDeclaredConstructors()[0];
    runtimes.setAccessible(true);
    Object[] arguments = {org.slf4j.helpers.NOPLogger.NOP_LOGGER, manager, null, null};
    return index -> {
      ExecRuntime runtime = (ExecRuntime) runtimes.newInstance(arguments);
      runtime.acquireEndpoint("", new org.apache.hc.client5.http.HttpRoute(host), null, context);
      if (!runtime.isEndpointConnected()) runtime.connectEndpoint(context);
      runtime.markConnectionReusable(null, org.apache.hc.core5.util.TimeValue.ofHours(1));
      runtime.releaseEndpoint();
    };
  }
}
