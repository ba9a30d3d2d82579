package com.shop;

import driver.Stage;
import java.net.URI;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.WebSocketListener;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** Three clients each keep a WebSocket open, with no read timeout, to a server that says nothing. */
public final class QuietSockets {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    CountDownLatch open = new CountDownLatch(3);
    int port = HttpServer.create()
                   .host("127.0.0.1")
                   .handle((request, response) -> response.sendWebsocket((in, out) -> {
                     open.countDown();
                     return Mono.never();
                   }))
                   .bindNow()
                   .port();
    String url = "ws://127.0.0.1:" + port;
    new OkHttpClient.Builder()
        .readTimeout(Duration.ZERO)
        .build()
        .newWebSocket(new Request.Builder().url(url).build(), new WebSocketListener() {});
    HttpClient.create().websocket().uri(url).handle((in, out) -> Mono.never()).subscribe();
    java.net.http.HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(
        URI.create(url), new WebSocket.Listener() {});
    open.await();
    stage.checkpoint();
    System.exit(0);
  }
}
