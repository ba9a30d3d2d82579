package com.shop;

import java.io.Closeable;
import java.io.IOException;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** An application for Container, which brings its own HttpClient. As it starts it returns one lease and loses one. */
public final class Webapp implements Closeable {
  private final CloseableHttpClient client = HttpClients.createDefault();

  public Webapp(String url) throws IOException {
    try (CloseableHttpResponse response = client.execute(new HttpGet(url))) {
      response.getEntity().getContent().close();
    }
    client.execute(new HttpGet(url)); // site
  }

  @Override
  public void close() throws IOException {
    client.close();
  }
}
