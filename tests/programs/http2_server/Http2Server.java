package com.shop;

import driver.Stage;
import java.net.URI;
import java.time.Duration;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;

/** An upstream that speaks HTTP/2 in the clear, at once or after an upgrade. The query gives a size or a delay. */
public final class Http2Server {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    serve(stage, 100);
    stage.checkpoint();
  }

  public static void serve(Stage stage, int streams) {
    HttpServer.create()
        .host("127.0.0.1")
        .port(URI.create(stage.url("")).getPort())
        .protocol(HttpProtocol.H2C, HttpProtocol.HTTP11)
        .http2Settings(settings -> settings.maxConcurrentStreams(streams))
        .handle((request, response) -> {
          double number = Double.parseDouble(request.uri().substring(request.uri().indexOf('=') + 1));
          boolean delayed = request.uri().contains("delay");
          return response.sendByteArray(Mono.delay(Duration.ofMillis(delayed ? (long) (number * 1000) : 0))
                  .thenReturn(new byte[delayed ? 300 : (int) number]));
        })
        .bindNow();
  }
}
