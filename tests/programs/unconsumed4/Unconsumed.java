package com.shop;

import driver.Stage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import org.apache.http.HttpResponse;
import org.apache.http.impl.nio.client.CloseableHttpAsyncClient;
import org.apache.http.impl.nio.client.HttpAsyncClients;
import org.apache.http.nio.IOControl;
import org.apache.http.nio.client.methods.AsyncByteConsumer;
import org.apache.http.nio.client.methods.HttpAsyncMethods;
import org.apache.http.protocol.HttpContext;

/** Three consumers suspend their input, and nothing resumes it. */
public final class Unconsumed extends AsyncByteConsumer<Void> {
  private static final CountDownLatch ANSWERED = new CountDownLatch(3);
  private static Stage stage;

  public static void main(String[] args) throws Exception {
    stage = new Stage(args);
    CloseableHttpAsyncClient client = HttpAsyncClients.custom().setMaxConnPerRoute(5).build();
    client.start();
    for (int i = 0; i < 3; i++) {
      client.execute(HttpAsyncMethods.createGet(stage.url("size=20000000")), new Unconsumed(), null); // site
    }
    ANSWERED.await();
    stage.checkpoint();
    System.exit(0);
  }

  @Override
  protected void onResponseReceived(HttpResponse response) {
    ANSWERED.countDown();
  }

  @Override
  protected void onByteReceived(ByteBuffer data, IOControl control) throws IOException {
    if (!stage.fixed) control.suspendInput();
  }

  @Override
  protected Void buildResult(HttpContext context) {
    return null;
  }
}
