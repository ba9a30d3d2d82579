package leasewatch.pool;

import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Timeouts as the recorder takes them. */
public final class Timeouts {
  private Timeouts() {}

  public static int zeroIsUnlimited(long millis) {
    return millis <= 0 || millis >= Integer.MAX_VALUE ? Recorder.TIMEOUT_UNLIMITED : (int) millis;
  }

  public static int zeroIsUnlimited(long amount, TimeUnit unit) {
    return zeroIsUnlimited(amount <= 0 ? 0 : Math.max(unit.toMillis(amount), 1));
  }

  /** Whether a future ran out of time, and did not fail some other way. */
  public static boolean isExpiry(Throwable thrown) {
    return (thrown instanceof ExecutionException ? thrown.getCause() : thrown) instanceof TimeoutException;
  }

  /** By name, because each copy of a client has exception classes of its own. */
  public static boolean isTimeout(Throwable thrown) {
    return thrown instanceof InterruptedIOException && thrown.getClass().getName().endsWith("TimeoutException");
  }
}
