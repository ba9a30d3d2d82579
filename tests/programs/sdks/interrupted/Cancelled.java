package com.shop;

import driver.Stage;
import java.net.URI;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;

/** Calls are interrupted while the upstream holds their answers back, and this release of the SDK then drops them. */
public final class Cancelled {
  private static DynamoDbClient tables;

  private static void load() {
    tables.listTables(); // site
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    tables = DynamoDbClient.builder()
                 .endpointOverride(URI.create(stage.option("url")))
                 .region(Region.US_EAST_1)
                 .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("dummy", "dummy")))
                 .httpClientBuilder(ApacheHttpClient.builder())
                 .build();
    stage.attempt(Cancelled::load);
    stage.checkpoint();
    Thread[] callers = {
        new Thread(() -> stage.attempt(Cancelled::load)), new Thread(() -> stage.attempt(Cancelled::load))};
    for (Thread caller : callers) caller.start();
    stage.checkpoint();
    for (Thread caller : stage.fixed ? new Thread[0] : callers) caller.interrupt();
    stage.checkpoint();
    for (Thread caller : callers) caller.join();
    stage.checkpoint();
  }
}
