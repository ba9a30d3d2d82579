package com.shop;

import driver.Stage;
import java.net.HttpURLConnection;
import java.net.URI;
import org.reactivestreams.Publisher;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Mono;

/** Spring Cloud Gateway, with a filter that replaces the upstream's body and never subscribes to it. */
@SpringBootApplication
public class Gateway {
  @Bean
  RouteLocator routes(RouteLocatorBuilder builder, Environment settings) {
    GatewayFilter masks = (exchange, chain) -> {
      ServerHttpResponseDecorator empty = new ServerHttpResponseDecorator(exchange.getResponse()) {
        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
          getHeaders().setContentLength(0);
          return setComplete();
        }
      };
      return chain.filter(exchange.mutate().response(empty).build());
    };
    int order = NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER - 1;
    return builder.routes()
        .route(route -> route.alwaysTrue().filters(all -> all.filter(masks, order)).uri(settings.getProperty("url")))
        .build();
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    String[] settings = {"--url=" + stage.option("url"), "--server.address=127.0.0.1", "--server.port=0",
        "--spring.main.banner-mode=off", "--logging.level.root=off"};
    String port = SpringApplication.run(Gateway.class, settings).getEnvironment().getProperty("local.server.port");
    for (int i = 0; i < 3; i++) {
      ((HttpURLConnection) URI.create("http://127.0.0.1:" + port + "/?size=400000").toURL().openConnection())
          .getResponseCode();
    }
    stage.checkpoint();
    System.exit(0);
  }
}
