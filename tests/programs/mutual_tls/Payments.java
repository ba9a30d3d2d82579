package com.shop;

import driver.Stage;
import java.io.File;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.BasicResponseHandler;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClientBuilder;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.ssl.SSLContexts;

/** With a client certificate, each pooled connection has a state that no new request has. */
public final class Payments {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    char[] password = "dummy".toCharArray();
    HttpClientBuilder builder = HttpClients.custom().setSSLContext(SSLContexts.custom()
            .loadKeyMaterial(new File(stage.option("keys")), password, password)
            .loadTrustMaterial(
                null, (chain, type) -> chain[0].getSubjectX500Principal().getName().equals("CN=127.0.0.1"))
            .build());
    if (stage.fixed) builder.disableConnectionState();
    try (CloseableHttpClient http = builder.build()) {
      for (int i = 0; i < 60; i++) http.execute(new HttpGet(stage.url("")), new BasicResponseHandler()); // site
      stage.checkpoint();
    }
  }
}
