package leasewatch.pool;

import java.io.InterruptedIOException;

/** Timeouts as the recorder takes them. */
public final class Timeouts {
  private Timeouts() {}

  public static int zeroIsUnlimited(long millis) {
    return millis <= 0 || millis >= Integer.MAX_VALUE ? Recorder.TIMEOUT_UNLIMITED : (int) millis;
  }

  /** By name, because each copy of a client has exception classes of its own. */
  public static boolean isTimeout(Throwable thrown) {
    return thrown instanceof InterruptedIOException && thrown.getClass().getName().endsWith("TimeoutException");
  }
}
