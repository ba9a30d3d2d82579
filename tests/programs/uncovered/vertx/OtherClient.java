package com.shop;

import driver.Stage;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.RequestOptions;

/** Makes one request through Vert.x. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Vertx.vertx()
        .createHttpClient()
        .request(new RequestOptions().setAbsoluteURI(stage.url("")))
        .compose(HttpClientRequest::send)
        .toCompletionStage()
        .toCompletableFuture()
        .get();
    stage.checkpoint();
    System.exit(0);
  }
}
