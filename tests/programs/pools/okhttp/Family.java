package driver;

import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.ConnectionPool;
import okhttp3.Dispatcher;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;

/**
 * OkHttp. With "enqueue" the limit is the dispatcher's, and a lease is a callback that has yet to return. With
 * "streams" it speaks HTTP/2.
 */
final class Family extends HttpPool {
  private final OkHttpClient client;

  Family(Stage stage, int limit, int waitMs) {
    super(stage);
    OkHttpClient.Builder builder = new OkHttpClient.Builder().readTimeout(200, TimeUnit.SECONDS);
    builder.connectionPool(new ConnectionPool(100, 5, TimeUnit.MINUTES));
    if (stage.is("streams")) builder.protocols(Collections.singletonList(Protocol.H2_PRIOR_KNOWLEDGE));
    client = builder.dispatcher(new Dispatcher(Executors.newCachedThreadPool(HttpPool::daemon))).build();
    client.dispatcher().setMaxRequestsPerHost(limit);
    // In 3.14 the thread that reads an HTTP/2 connection keeps the JVM alive.
    Thread main = Thread.currentThread();
    daemon(() -> {
      stage.attempt(main::join);
      System.exit(0);
    }).start();
  }

  @Override
  Runnable start(String url, CompletableFuture<Unread> response) throws IOException {
    Call call = client.newBuilder().build().newCall(new Request.Builder().url(url).build());
    if (stage.is("enqueue")) {
      call.enqueue(new UntilDrained(response));
    } else {
      Response answer = call.execute();
      response.complete(unread(answer.body().byteStream()));
    }
    return call::cancel;
  }

  private static final class UntilDrained implements Callback {
    private final CompletableFuture<Unread> response;

    UntilDrained(CompletableFuture<Unread> response) {
      this.response = response;
    }

    @Override
    public void onFailure(Call call, IOException failure) {
      response.completeExceptionally(failure);
    }

    @Override
    public void onResponse(Call call, Response answer) throws IOException {
      CompletableFuture<Void> wanted = new CompletableFuture<>();
      try (Response closed = answer) {
        if (!response.complete(() -> wanted.complete(null))) return;
        wanted.join();
        closed.body().bytes();
      }
    }
  }

  @Override
  public int[] stats() {
    int idle = client.connectionPool().idleConnectionCount();
    if (!stage.is("enqueue")) return new int[] {client.connectionPool().connectionCount() - idle, 0, idle};
    return new int[] {client.dispatcher().runningCallsCount(), client.dispatcher().queuedCallsCount(), 0};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return false;
  }

  @Override
  public void close() {}
}
