package com.shop;

import com.mongodb.client.MongoClients;
import driver.Stage;

/** Makes a MongoDB client, which has a pool for its server before it has heard from it. */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    MongoClients.create(stage.option("url").replace("http:", "mongodb:"));
    stage.checkpoint();
    System.exit(0);
  }
}
