package com.shop;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import driver.Stage;
import java.io.File;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.apache.http.client.HttpClient;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.HttpClientBuilder;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.ssl.SSLContexts;
import org.apache.http.util.EntityUtils;

/** Each connection shows a client certificate, so the pool keeps it for that user, whom no later request names. */
public final class ClientCertificate {
  private static HttpClient client;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    File keys = new File(stage.option("keys"));
    char[] password = "hunter2".toCharArray();
    SSLContext tls =
        SSLContexts.custom().loadKeyMaterial(keys, password, password).loadTrustMaterial(keys, password).build();
    HttpsServer server = serve(tls);
    HttpClientBuilder builder = HttpClients.custom().setSSLContext(tls);
    if (stage.fixed) builder.disableConnectionState();
    client = builder.build();
    for (int i = 0; i < 80; i++) {
      HttpGet request = new HttpGet("https://127.0.0.1:" + server.getAddress().getPort());
      EntityUtils.consume(client.execute(request).getEntity()); // site
    }
    stage.checkpoint();
    server.stop(0);
  }

  private static HttpsServer serve(SSLContext tls) throws Exception {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpsServer server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls) {
      @Override
      public void configure(HttpsParameters parameters) {
        SSLParameters mutual = tls.getDefaultSSLParameters();
        mutual.setNeedClientAuth(true);
        parameters.setSSLParameters(mutual);
      }
    });
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(200, 2);
      exchange.getResponseBody().write(new byte[2]);
      exchange.close();
    });
    server.start();
    return server;
  }
}
