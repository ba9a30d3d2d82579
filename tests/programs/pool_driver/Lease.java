package driver;

/** What a caller has from a pool. */
public interface Lease extends AutoCloseable {
  /** Has the peer take this long to answer. The lease is still out afterwards. */
  void use(int millis);

  /** Gives it back. */
  @Override void close();
}
