package leasewatch.pool;

import java.lang.ref.WeakReference;

/** The thread that has a lease. It is held weakly, since a thread that has ended may still reach the lease's handle. */
final class HolderThread extends WeakReference<Thread> {
  /** By id, so that a lease costs no allocation and no thread-local. */
  private static final HolderThread[] RECENT = new HolderThread[1024];

  final long id;

  private HolderThread(Thread thread, long id) {
    super(thread);
    this.id = id;
  }

  static HolderThread of(Thread thread) {
    long id = thread.getId();
    int index = (int) id & RECENT.length - 1;
    HolderThread known = RECENT[index];
    return known != null && known.id == id ? known : (RECENT[index] = new HolderThread(thread, id));
  }
}
