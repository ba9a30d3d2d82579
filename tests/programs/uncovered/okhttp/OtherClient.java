package com.shop;

import driver.Stage;

/** Makes one request through OkHttp. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    new okhttp3.OkHttpClient().newCall(new okhttp3.Request.Builder().url(url).build()).execute().close();
    stage.checkpoint();
    System.exit(0);
  }
}
