package com.shop;

import driver.Stage;
import java.lang.reflect.Proxy;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.io.ManagedHttpClientConnection;

/** The caller closes every response, but now and then its connection throws while the pool takes it back. */
public final class FailedRelease {
  private static HttpClient client;
  private static volatile boolean failing;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    PoolingHttpClientConnectionManagerBuilder pool = PoolingHttpClientConnectionManagerBuilder.create();
    pool.setConnectionFactory(socket -> flaky(ManagedHttpClientConnectionFactory.INSTANCE.createConnection(socket)));
    client = HttpClients.custom().setConnectionManager(pool.setMaxConnPerRoute(10).build()).build();
    for (int i = 0; i < 30; i++) {
      failing = i % 6 == 5;
      stage.attempt(() -> client.execute(new HttpGet(stage.url("size=300")), response -> null)); // site
    }
    stage.checkpoint();
  }

  private static ManagedHttpClientConnection flaky(ManagedHttpClientConnection real) {
    Class<?>[] types = {ManagedHttpClientConnection.class};
    return (ManagedHttpClientConnection) Proxy.newProxyInstance(
        types[0].getClassLoader(), types, (self, method, arguments) -> {
          if (failing && method.getName().equals("isConsistent")) throw new IllegalStateException();
          return method.invoke(real, arguments);
        });
  }
}
