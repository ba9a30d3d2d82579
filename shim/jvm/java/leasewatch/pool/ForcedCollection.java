package leasewatch.pool;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** The shim asks for a collection only at the end of `leasewatch run`, and for `prove` and `reclaim`. */
final class ForcedCollection {
  private static final long LONGEST_QUEUEING_MS = 5000;
  /** A reference is queued only while it is reachable itself. */
  private static Reference<Object> sentinel;

  private ForcedCollection() {}

  /** Keep these alive across the collection, so that a lease that is lost by then is the service's own doing. */
  static List<Object> managersInDoubt() {
    List<Object> managers = new ArrayList<>();
    for (Lease lease : Lease.all()) {
      if (lease.watch != null && !lease.settled) managers.add(lease.route.pool.get());
    }
    return managers;
  }

  /** False if the JVM ignored the request, as Epsilon does, and Shenandoah with -XX:+DisableExplicitGC. */
  static synchronized boolean run() throws InterruptedException {
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    sentinel = new PhantomReference<>(new Object(), queue);
    Reference<Object> garbage = new WeakReference<>(new Object());
    Recorder.collectGarbage();
    // References are queued by another thread. Stragglers behind this one are caught by the next look.
    return garbage.get() == null && queue.remove(LONGEST_QUEUEING_MS) == sentinel;
  }
}
