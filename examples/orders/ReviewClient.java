package com.shop;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** Has the bug: it reads the body only when the status is 200. */
final class ReviewClient {
  private final CloseableHttpClient http;
  private final String url;

  ReviewClient(String url) {
    this.url = url;
    RequestConfig timeouts =
        RequestConfig.custom().setConnectionRequestTimeout(500).setConnectTimeout(1000).setSocketTimeout(5000).build();
    http = HttpClients.custom()
               .setMaxConnPerRoute(4)
               .setDefaultRequestConfig(timeouts)
               .evictIdleConnections(30, TimeUnit.SECONDS)
               .build();
  }

  String fetch() throws IOException {
    HttpResponse response = http.execute(new HttpGet(url));
    if (response.getStatusLine().getStatusCode() != 200) return null;
    return EntityUtils.toString(response.getEntity());
  }
}
