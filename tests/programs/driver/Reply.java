package driver;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

public interface Reply extends Closeable {
  int status();

  InputStream body() throws IOException;

  void abort();

  /** Reads the body to its end, and closes. */
  default void consume() throws IOException {
    try (InputStream in = body()) {
      byte[] buffer = new byte[4096];
      while (in.read(buffer) >= 0) continue;
    } finally {
      close();
    }
  }
}
