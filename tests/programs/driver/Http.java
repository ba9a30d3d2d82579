package driver;

import java.io.Closeable;
import java.io.IOException;

/**
 * What the incidents need of a client, so that each is written once for every family. A family is a folder with a
 * driver.Family class. Tests skip this package, as a user would skip a wrapper of their own.
 */
public interface Http extends Closeable {
  /** A read timeout of 0 leaves the client's own. */
  Reply get(String url, int readTimeoutMs) throws IOException;

  default Reply get(String url) throws IOException {
    return get(url, 0);
  }

  default Reply post(String url, Upload body) throws IOException {
    throw new UnsupportedOperationException("this family cannot stream an upload");
  }

  /** The pool's own count of leased, waiting and idle. */
  int[] stats();

  boolean isWaitTimeout(Throwable thrown);

  interface Upload {
    void writeTo(java.io.OutputStream out) throws IOException;
  }
}
