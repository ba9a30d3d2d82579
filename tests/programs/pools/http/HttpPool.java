package driver;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** An HTTP client as a pool: a lease is a response whose body is too large to have arrived, and is still unread. */
abstract class HttpPool implements Pool {
  /** A response whose head has come. */
  interface Unread {
    void drain() throws Exception;

    /** Takes one byte, where the client can. */
    default void nibble() throws IOException {}
  }

  final Stage stage;

  HttpPool(Stage stage) {
    this.stage = stage;
  }

  /** Starts a GET that completes the future, and returns what cancels it. */
  abstract Runnable start(String url, CompletableFuture<Unread> response) throws Exception;

  static Thread daemon(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    return thread;
  }

  static Unread unread(InputStream body) {
    return new Unread() {
      @Override
      public void drain() throws IOException {
        try (InputStream in = body) {
          byte[] buffer = new byte[1 << 16];
          while (in.read(buffer) >= 0) continue;
        }
      }

      @Override
      public void nibble() throws IOException {
        if (body.read() < 0) throw new IOException("the body has ended");
      }
    };
  }

  /** For counts that a client does not publish. Null if there is no such field. */
  static Object field(Object owner, String name) throws IllegalAccessException {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!field.getName().equals(name)) continue;
        field.setAccessible(true);
        return field.get(owner);
      }
    }
    return null;
  }

  Unread get(String query) throws Exception {
    CompletableFuture<Unread> response = new CompletableFuture<Unread>() {
      /** A request that stays queued after its caller has left may still time out there. */
      @Override
      public boolean completeExceptionally(Throwable failure) {
        if (super.completeExceptionally(failure)) return true;
        if (isCancelled() && isWaitTimeout(failure)) stage.attempt(() -> { throw (Exception) failure; });
        return false;
      }
    };
    Runnable cancel = start(stage.url(query), response);
    try {
      return response.get();
    } catch (InterruptedException interrupted) {
      if (!response.cancel(false)) return response.join();
      cancel.run();
      throw interrupted;
    } catch (ExecutionException failed) {
      throw (Exception) failed.getCause();
    }
  }

  @Override
  public Lease take() throws Exception {
    Unread response = get("size=" + stage.number("size", 400_000));
    return new Lease() {
      @Override
      public void use(int millis) {
        stage.attempt(response::nibble);
      }

      @Override
      public void close() {
        // An interrupt is meant for a wait, so the body is read where none can reach it.
        CompletableFuture.runAsync(() -> stage.attempt(response::drain), task -> daemon(task).start()).join();
      }
    };
  }

  @Override
  public void call(int millis) throws Exception {
    get("delay=" + millis / 1000.0).drain();
  }
}
