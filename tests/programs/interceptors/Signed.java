package com.shop;

import driver.Stage;
import java.io.IOException;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.client.RestTemplate;

/** The outer of two interceptors throws once it has the response. The inner one is innocent. */
public final class Signed {
  private static Stage stage;
  private static RestTemplate template;

  private static ClientHttpResponse check(HttpRequest request, byte[] body, ClientHttpRequestExecution next)
      throws IOException {
    ClientHttpResponse response = next.execute(request, body); // guilty
    if (stage.fixed) response.close();
    throw new IOException("no signature on " + response.getStatusCode());
  }

  private static ClientHttpResponse addToken(HttpRequest request, byte[] body, ClientHttpRequestExecution next)
      throws IOException {
    return next.execute(request, body); // site
  }

  public static void main(String[] args) throws Exception {
    stage = new Stage(args);
    template = new RestTemplate(new HttpComponentsClientHttpRequestFactory());
    template.getInterceptors().add(Signed::check);
    template.getInterceptors().add(Signed::addToken);
    for (int i = 0; i < 3; i++) stage.attempt(() -> template.getForObject(stage.url(""), byte[].class));
    stage.checkpoint();
  }
}
