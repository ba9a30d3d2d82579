package com.shop;

import driver.Stage;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** RestClient is told to leave the response open, and nothing closes it. */
public final class Exports {
  private static final RestClient CLIENT =
      RestClient.builder().requestFactory(new HttpComponentsClientHttpRequestFactory()).build();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    for (int i = 0; i < 3; i++) {
      CLIENT.get().uri(stage.url("")).exchange((request, response) -> response.getStatusCode(), stage.fixed); // site
    }
    stage.checkpoint();
  }
}
