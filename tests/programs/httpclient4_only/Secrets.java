package com.shop;

import driver.Stage;
import org.apache.http.HttpHost;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.entity.StringEntity;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClientBuilder;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;

/** Leaks requests that carry a secret in every place that one can be. */
public final class Secrets {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String secret = stage.option("secret");
    String url = stage.option("url").replace("://", "://user:" + secret + "@") + "/" + secret + "?key=" + secret
        + "&type=" + secret;
    CloseableHttpClient http =
        HttpClientBuilder.create()
            .setConnectionManager(new PoolingHttpClientConnectionManager(
                org.apache.http.config.RegistryBuilder.<org.apache.http.conn.socket.ConnectionSocketFactory>create()
                    .register("http", org.apache.http.conn.socket.PlainConnectionSocketFactory.getSocketFactory())
                    .build(),
                host -> new java.net.InetAddress[] {java.net.InetAddress.getLoopbackAddress()}))
            .build();
    Thread.currentThread().setName("worker GET /" + secret);
    HttpPost request = new HttpPost(url);
    request.setHeader("Authorization", "Bearer " + secret);
    request.setEntity(new StringEntity(secret));
    http.execute(request);

    // A whole URL where a host belongs, which older releases take without complaint.
    int port = request.getURI().getPort();
    for (String host :
        new String[] {url, "user:" + secret + "@localhost", "localhost/" + secret, "user:a/" + secret + "@localhost"}) {
      stage.attempt(() -> http.execute(new HttpHost(host, port), new HttpPost("/")));
    }
    request = null;
    stage.checkpoint();
    http.close();
  }
}
