package leasewatch.clients;

import leasewatch.pool.Lease;

/** For an entry that stands for one request on a connection that others share. */
final class Streams {
  /** After this status a connection belongs to HTTP/2 or to a WebSocket, and its silence says nothing. */
  static final int SWITCHING_PROTOCOLS = 101;

  private Streams() {}

  /** However a stream ends, its connection stays. The entry must not linger, or it would count as an idle one. */
  static void end(Object entry) {
    Lease lease = Lease.on(entry);
    if (lease == null) return;
    lease.release(true, 0);
    Lease.entryClosed(entry);
  }
}
