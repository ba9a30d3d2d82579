package com.shop;

import com.amazonaws.auth.AWSStaticCredentialsProvider;
import com.amazonaws.auth.BasicAWSCredentials;
import com.amazonaws.client.builder.AwsClientBuilder.EndpointConfiguration;
import com.amazonaws.services.s3.AmazonS3;
import com.amazonaws.services.s3.AmazonS3ClientBuilder;
import driver.Stage;
import java.io.IOException;
import java.io.InputStream;

/** An S3 object is opened in a constructor that then throws. */
public final class Manifest {
  private static AmazonS3 s3;
  private final InputStream content;

  private Manifest(boolean closeOnFailure) throws IOException {
    content = s3.getObject("orders", "manifest").getObjectContent(); // site
    if (content.read() == '{') return;
    if (closeOnFailure) content.close();
    throw new IOException("not JSON");
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    s3 = AmazonS3ClientBuilder.standard()
             .withEndpointConfiguration(new EndpointConfiguration(stage.option("url"), "us-east-1"))
             .withCredentials(new AWSStaticCredentialsProvider(new BasicAWSCredentials("dummy", "dummy")))
             .withPathStyleAccessEnabled(true)
             .build();
    for (int i = 0; i < 3; i++) stage.attempt(() -> new Manifest(stage.fixed).content.close());
    stage.checkpoint();
  }
}
