package leasewatch.pool;

/** Leads any copy of the shim to the one that has this JVM, whose file may be gone. */
final class Requests {
  private Requests() {}

  /** See protocol.h. */
  static native byte[] serve(byte[] request);
}
