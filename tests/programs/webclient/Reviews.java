package com.shop;

import driver.Stage;
import java.time.Duration;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * One call is built once and subscribed to three times, on an event loop, and keeps only its status. A filter fetches a
 * token on another thread first. Another call on the same client is in good order.
 */
public final class Reviews {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HttpClient netty = HttpClient.create(ConnectionProvider.create("reviews", 3));
    WebClient client = WebClient.builder()
                           .clientConnector(new ReactorClientHttpConnector(netty))
                           .filter((request, next)
                                       -> Mono.delay(Duration.ofMillis(1))
                                           .map(token -> ClientRequest.from(request).header("Token", "t").build())
                                           .flatMap(next::exchange))
                           .build();
    Mono<?> status = status(client, stage);
    for (int i = 0; i < 3; i++)
      client.get().uri(stage.url("")).retrieve().bodyToMono(byte[].class).then(status).block();
    stage.checkpoint();
  }

  private static Mono<?> status(WebClient client, Stage stage) {
    WebClient.RequestHeadersSpec<?> request = client.get().uri(stage.url("size=400000&status=206"));
    if (stage.fixed) return request.exchangeToMono(response -> Mono.just(response.statusCode()));
    return request.retrieve().toEntityFlux(DataBuffer.class).map(entity -> entity.getStatusCode()); // site
  }
}
