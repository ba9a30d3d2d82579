package com.shop;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import driver.Stage;
import java.io.IOException;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** A retry wrapper turns a 500 into an exception, and leaves that attempt open. The fourth attempt works. */
public final class Retries {
  private static final CloseableHttpClient CLIENT = HttpClients.custom().setMaxConnPerRoute(10).build();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Failsafe.with(RetryPolicy.builder().withMaxRetries(5).build())
        .run(context -> attempt(stage, context.getAttemptCount() < 3 ? 500 : 200));
    stage.checkpoint();
  }

  private static void attempt(Stage stage, int status) throws IOException {
    CloseableHttpResponse response = CLIENT.execute(new HttpGet(stage.url("status=" + status))); // site
    boolean failed = response.getStatusLine().getStatusCode() == 500;
    if (!failed || stage.fixed) EntityUtils.consume(response.getEntity());
    if (failed) throw new IOException("try again");
  }
}
