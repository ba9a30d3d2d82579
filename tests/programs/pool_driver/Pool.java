package driver;

/**
 * A pool of any kind, as the shared incidents see it. The folder of each pool has a class Family that implements it,
 * with a constructor that takes (Stage stage, int limit, int waitMs). A wait of 0 is the pool's default.
 */
public interface Pool {
  /** Blocks until the lease is granted. An interrupt must cancel the wait. */
  Lease take() throws Exception;

  /** One piece of work that takes the peer this long. Where taking a lease is itself a request, override it. */
  default void call(int millis) throws Exception {
    try (Lease lease = take()) {
      lease.use(millis);
    }
  }

  /** The pool's own counts of leased, waiting and idle. */
  int[] stats() throws Exception;

  boolean isWaitTimeout(Throwable thrown);

  void close() throws Exception;
}
