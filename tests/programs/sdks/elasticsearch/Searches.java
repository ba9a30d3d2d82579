package com.shop;

import driver.Stage;
import org.apache.http.HttpHost;
import org.elasticsearch.client.Request;
import org.elasticsearch.client.RestClient;

/** More searches at once than the client's ten slots for a node. */
public final class Searches {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    try (RestClient client = RestClient.builder(HttpHost.create(stage.option("url"))).build()) {
      for (int i = 0; i < 3; i++) search(client);
      stage.spawn(stage.fixed ? 10 : 60, () -> search(client));
      stage.join();
      stage.checkpoint();
    }
  }

  private static void search(RestClient client) throws Exception {
    client.performRequest(new Request("GET", "/_search?delay=0.3")); // site
  }
}
