package com.shop;

import driver.Stage;
import java.io.IOException;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.client.RestTemplate;

/** An interceptor throws after it has the response. */
public class Reviews {
  private static Stage stage;

  @Bean
  RestTemplate template() {
    RestTemplate template = new RestTemplate(new HttpComponentsClientHttpRequestFactory());
    template.getInterceptors().add(Reviews::check);
    return template;
  }

  private static ClientHttpResponse check(HttpRequest request, byte[] body, ClientHttpRequestExecution next)
      throws IOException {
    ClientHttpResponse response = next.execute(request, body); // site
    if (!response.getStatusCode().isError()) return response;
    if (stage.fixed) response.close();
    throw new IOException("the upstream said " + response.getStatusCode());
  }

  public static void main(String[] args) throws Exception {
    stage = new Stage(args);
    RestTemplate template = new SpringApplicationBuilder(Reviews.class)
                                .bannerMode(Banner.Mode.OFF)
                                .properties("logging.level.root=off")
                                .run()
                                .getBean(RestTemplate.class);
    for (int i = 0; i < 3; i++) stage.attempt(() -> template.getForObject(stage.url("status=500"), byte[].class));
    stage.checkpoint();
  }
}
