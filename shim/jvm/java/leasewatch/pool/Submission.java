package leasewatch.pool;

/** A wait in an asynchronous pool. It refers weakly to the callback that will be told how the wait ends. */
public final class Submission extends WeakMap.Entry {
  private static final WeakMap<Submission> ALL = new WeakMap<>(true);

  private final Lease lease;

  private Submission(Object callback, Lease lease) {
    super(callback, ALL.hash(callback), ALL);
    this.lease = lease;
  }

  static void add(Object callback, Lease lease) {
    ALL.add(new Submission(callback, lease));
  }

  /** The lease that waits on this callback, once; then null. */
  public static Lease take(Object callback) {
    Submission submission = ALL.get(callback);
    if (submission == null || !ALL.remove(submission)) return null;
    submission.clear();
    return submission.lease;
  }

  /** A pool that closes may drop its queue and tell nobody. */
  static void giveUpCollected() {
    for (Submission dropped; (dropped = ALL.pollCollected()) != null;) dropped.lease.gaveUp(false);
  }
}
