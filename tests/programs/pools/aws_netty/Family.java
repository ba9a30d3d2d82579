package driver;

import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.async.AsyncResponseTransformer;
import software.amazon.awssdk.core.async.SdkPublisher;
import software.amazon.awssdk.http.async.SdkAsyncHttpClient;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3AsyncClient;

/** S3's asynchronous client, with made-up credentials and the upstream as its endpoint. It does not retry. */
@SuppressWarnings("deprecation")
final class Family extends HttpPool {
  private final SdkAsyncHttpClient netty;
  private final S3AsyncClient s3;

  Family(Stage stage, int limit, int waitMs) {
    super(stage);
    System.setProperty("aws.disableEc2Metadata", "true");
    NettyNioAsyncHttpClient.Builder builder = NettyNioAsyncHttpClient.builder().maxConcurrency(limit);
    if (waitMs != 0) builder.connectionAcquisitionTimeout(Duration.ofMillis(waitMs));
    netty = builder.connectionTimeout(Duration.ofSeconds(60)).readTimeout(Duration.ofSeconds(200)).build();
    s3 = S3AsyncClient.builder()
             .httpClient(netty)
             .region(Region.US_EAST_1)
             .endpointOverride(URI.create(stage.option("url")))
             .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("made", "up")))
             .overrideConfiguration(
                 settings -> settings.retryPolicy(software.amazon.awssdk.core.retry.RetryPolicy.none()))
             .build();
  }

  @Override
  Runnable start(String url, CompletableFuture<Unread> response) {
    String[] query = URI.create(url).getQuery().split("=");
    CompletableFuture<? extends SdkPublisher<ByteBuffer>> call = s3.getObject(request
        -> request.bucket("shop").key("a").overrideConfiguration(own -> own.putRawQueryParameter(query[0], query[1])),
        AsyncResponseTransformer.toPublisher());
    call.whenComplete((body, failure) -> {
      if (failure != null) {
        response.completeExceptionally(failure);
      } else if (!response.complete(() -> body.subscribe(bytes -> {}).join())) {
        body.subscribe(bytes -> {});
      }
    });
    // Cancelling can strand a response that has just come, so it is safe only for calls that are sure to be queued.
    return stage.is("cancel") ? () -> call.cancel(true) : () -> {};
  }

  /** The SDK publishes these counts only along with a request. */
  @Override
  public int[] stats() throws Exception {
    Object pool = ((Map<?, ?>) field(field(netty, "pools"), "map")).values().iterator().next();
    while (field(pool, "protocolImpl") == null) {
      pool = field(pool, "delegate") != null ? field(pool, "delegate") : field(pool, "delegatePool");
    }
    Object own = field(pool, "protocolImpl");
    return new int[] {(Integer) field(own, "acquiredChannelCount"), (Integer) field(own, "pendingAcquireCount"), 0};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown != null && (thrown instanceof TimeoutException || isWaitTimeout(thrown.getCause()));
  }

  @Override
  public void close() {
    netty.close();
  }
}
