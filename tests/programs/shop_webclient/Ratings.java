package com.shop;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Spring Boot's own WebClient. The calls are built in the controller, and subscribed to after it has returned. */
@RestController
public class Ratings {
  private final WebClient ratings;

  Ratings(WebClient.Builder builder, @Value("${payments.url}") String url) {
    ratings = builder.baseUrl(url).build();
  }

  @GetMapping("/rating")
  @SuppressWarnings("deprecation")
  Mono<Integer> rating() {
    Mono<ClientResponse> response = ratings.get().uri("/?size=400000").exchange(); // site rating
    return response.map(ClientResponse::statusCode).map(HttpStatusCode::value);
  }

  @GetMapping("/mended/rating")
  Mono<Integer> mendedRating() {
    return ratings.get().uri("/?size=400000").exchangeToMono(response -> Mono.just(response.statusCode().value()));
  }
}
