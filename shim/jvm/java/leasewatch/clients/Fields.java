package leasewatch.clients;

import java.time.Duration;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;

/** Makes sense of values that pools commonly keep in their fields. */
final class Fields {
  /** A pool stamps an entry a little before it makes the handle. */
  private static final long GRANT_MS = 1000;

  private Fields() {}

  /** Whether it is the enum constant of this name. */
  static boolean isNamed(Object constant, String name) {
    return constant instanceof Enum && ((Enum<?>) constant).name().equals(name);
  }

  /** Zero or less is unlimited. */
  static int timeoutOf(Duration wait) {
    if (wait == null) return Recorder.TIMEOUT_UNKNOWN;
    if (wait.isZero() || wait.isNegative() || wait.getSeconds() > Integer.MAX_VALUE) return Recorder.TIMEOUT_UNLIMITED;
    return Timeouts.zeroIsUnlimited(Math.max(wait.toMillis(), 1));
  }

  /** For Client.mayHaveMovedSince, from the wall-clock stamp of an entry's last grant or return; 0 if it has none. */
  static boolean mayBeAfter(long stampMillis, long wallMillis) {
    return stampMillis <= 0 || stampMillis + GRANT_MS >= wallMillis;
  }

  /** "redis://cache:6379", or just the scheme where the host is not known. */
  static String redisRoute(Object host, int port, Object tls) {
    String scheme = Boolean.TRUE.equals(tls) ? "rediss" : "redis";
    if (!(host instanceof String)) return scheme;
    String name = (String) host;
    return scheme + "://" + (name.contains(":") && !name.startsWith("[") ? '[' + name + ']' : name) + ':' + port;
  }
}
