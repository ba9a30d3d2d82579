package com.shop;

import driver.Stage;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** An S3 object is opened in a constructor that then throws. */
public final class Manifest {
  private static S3Client s3;
  private final InputStream content;

  private Manifest(boolean closeOnFailure) throws IOException {
    content = s3.getObject(request -> request.bucket("orders").key("manifest")); // site
    if (content.read() == '{') return;
    if (closeOnFailure) content.close();
    throw new IOException("not JSON");
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    s3 = S3Client.builder()
             .endpointOverride(URI.create(stage.option("url")))
             .region(Region.US_EAST_1)
             .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("dummy", "dummy")))
             .forcePathStyle(true)
             .build();
    for (int i = 0; i < 3; i++) stage.attempt(() -> new Manifest(stage.fixed).content.close());
    stage.checkpoint();
  }
}
