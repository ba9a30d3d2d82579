package com.shop;

import driver.Stage;

/** Makes one request through the pool of HttpClient 4.1. */
@SuppressWarnings("deprecation")
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    new org.apache.http.impl.client.DefaultHttpClient(new org.apache.http.impl.conn.tsccm.ThreadSafeClientConnManager())
        .execute(new org.apache.http.client.methods.HttpGet(url));
    stage.checkpoint();
    System.exit(0);
  }
}
