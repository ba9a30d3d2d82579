package driver;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Makes a Reply of any client's response. */
public final class Replies {
  public interface Body {
    InputStream open() throws IOException;
  }

  private Replies() {}

  public static Reply of(int status, Body body, Runnable abort, Closeable response) {
    return new Reply() {
      @Override
      public int status() {
        return status;
      }

      @Override
      public InputStream body() throws IOException {
        return body.open();
      }

      @Override
      public void abort() {
        abort.run();
      }

      @Override
      public void close() throws IOException {
        response.close();
      }
    };
  }

  /** An asynchronous client has read the body by the time that it answers. */
  public static Reply finished(int status) {
    return of(status, () -> new ByteArrayInputStream(new byte[0]), () -> {}, () -> {});
  }

  public static <T> T await(Future<T> response) throws IOException {
    try {
      return response.get();
    } catch (ExecutionException failed) {
      throw new IOException(failed.getCause());
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
  }
}
