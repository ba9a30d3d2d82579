package com.shop;

import driver.Stage;

/** Makes one request through commons-httpclient 3. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String url = stage.url("");
    new org.apache.commons.httpclient.HttpClient(new org.apache.commons.httpclient.MultiThreadedHttpConnectionManager())
        .executeMethod(new org.apache.commons.httpclient.methods.GetMethod(url));
    stage.checkpoint();
    System.exit(0);
  }
}
