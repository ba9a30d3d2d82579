package com.shop;

import driver.Stage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.core5.concurrent.DefaultThreadFactory;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.nio.support.AsyncRequestBuilder;
import org.apache.hc.core5.http.protocol.HttpContext;

/** Three consumers never ask for the rest of their bodies, as a publisher with no subscriber would not. */
public final class Unconsumed implements AsyncResponseConsumer<Void> {
  private static final CountDownLatch ANSWERED = new CountDownLatch(3);
  private static Stage stage;

  public static void main(String[] args) throws Exception {
    stage = new Stage(args);
    CloseableHttpAsyncClient client =
        HttpAsyncClients.custom().setThreadFactory(new DefaultThreadFactory("reactor", true)).build();
    client.start();
    for (int i = 0; i < 3; i++) {
      client.execute(AsyncRequestBuilder.get(stage.url("size=1000000")).build(), new Unconsumed(), null); // site
    }
    ANSWERED.await();
    stage.checkpoint();
  }

  @Override
  public void consumeResponse(
      HttpResponse response, EntityDetails body, HttpContext context, FutureCallback<Void> end) {
    ANSWERED.countDown();
  }

  @Override
  public void updateCapacity(CapacityChannel channel) throws IOException {
    if (stage.fixed) channel.update(Integer.MAX_VALUE);
  }

  @Override
  public void informationResponse(HttpResponse response, HttpContext context) {}

  @Override
  public void consume(ByteBuffer data) {}

  @Override
  public void streamEnd(List<? extends Header> trailers) {}

  @Override
  public void failed(Exception cause) {}

  @Override
  public void releaseResources() {}
}
