package leasewatch.pool;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs on each tick, and tells the recorder what every open lease is doing. It leaves quiet pools alone: a weak
 * reference that is read during a concurrent collection survives it, so steady reading would keep a dropped pool alive.
 */
public final class Examiner implements Runnable {
  /** Time per tick for naming stacks: under 1% of a core, unless every stack was asked for. */
  private static final long NAMING_NS = 1_000_000;
  private static final long UNLIMITED_NAMING_NS = 100_000_000;
  /** With more open leases than this, the kernel is asked about each one's socket less often than every tick. */
  private static final int SOCKETS_PER_TICK = 256;
  /** A pool's own books are read without its lock, so one look can be wrong. */
  static final int LOOKS_BEFORE_WRITE_OFF = 8;

  /** Managers kept alive across the last collection, so that a lease lost by then is the service's own doing. */
  private static final List<Object> PINNED = new ArrayList<>();
  private static boolean collectedAtExit;
  private static int firstSlot;

  /** The shutdown hook under `leasewatch run`. */
  @Override
  public void run() {
    Recorder.finish();
  }

  static void examine(boolean last, boolean allStacks) throws Exception {
    FaultRepair.tick();
    if (last && !collectedAtExit) collectOnce();
    for (Reference<?> watch; (watch = Lease.HandleWatch.COLLECTED.poll()) != null;) {
      ((Lease.HandleWatch) watch).lease.handleCollected = true;
    }
    Submission.giveUpCollected();
    for (Pool dropped; (dropped = Pool.ALL.pollCollected()) != null;) {
      dropped.dropped = true;
      dropped.orphanLeases();
      Recorder.forgetPool(dropped.id);
    }

    long allowance = last || allStacks ? UNLIMITED_NAMING_NS : NAMING_NS;
    examineLeases(last ? Long.MAX_VALUE : allowance);
    HolderLooks.lookAtHolders(last);
    Samples.record(System.nanoTime() + allowance / 4);
    PoolAudit.examinePools();
  }

  private static void examineLeases(long namingNs) throws Exception {
    long namingLeft = namingNs;
    int used = Recorder.slotsUsed();
    int start = firstSlot;
    for (int i = 0; i < used; i++) {
      int slot = (start + i) % used;
      Lease lease = Lease.inSlot(slot);
      if (lease == null) continue;
      int request = observe(lease, used / SOCKETS_PER_TICK + 1);
      if (request == Recorder.FORGET) {
        lease.forget();
      } else if (request == Recorder.DESCRIBE && namingLeft > 0) {
        long began = System.nanoTime();
        describe(lease);
        namingLeft -= System.nanoTime() - began;
        firstSlot = slot;
      }
    }
  }

  private static void describe(Lease lease) {
    Recorder.describe(lease.id, Stacks.store(lease.trace), Stacks.utf8(lease.threadName));
    // A trace holds its classes, and would keep an undeployed application alive.
    lease.trace = null;
  }

  private static int observe(Lease lease, int socketPeriod) throws Exception {
    Pool pool = lease.route.pool;
    Connection connection = lease.connection;
    if (connection == null) {
      pool.noteCaller();
      return Recorder.observe(lease.id, Recorder.UNKNOWN, 0, Recorder.UNKNOWN);
    }
    pool.held++;
    if (lease.settled) return Recorder.observe(lease.id, Recorder.IDLE, 0, Recorder.UNKNOWN);

    SocketProbe socket = connection.socket;
    if (lease.establishing && socket != null) Recorder.checkHandshake(lease.id, socket.fd());
    Object entry = connection.get();
    long bytes = entry != null ? pool.client.bytesConsumed(entry) : lease.consumed;
    if (bytes >= 0) {
      lease.consumed = bytes;
    } else if (socket != null && lease.ticks++ % socketPeriod == 0) {
      lease.consumed = HolderLooks.bytesMoved(socket.fd(), socket.cookie);
    }
    int consumed = Recorder.UNKNOWN;
    if (lease.consumedAtResponse >= 0 && entry != null && !pool.closed) {
      consumed = lease.consumed == lease.consumedAtResponse ? Recorder.CONSUMED_NOTHING : Recorder.CONSUMED_PART;
    }
    if (lease.handleCollected) settle(lease, entry);
    return Recorder.observe(lease.id, lease.activity(), lease.consumed, consumed);
  }

  /** Nothing can return this lease any more. It is a leak if the pool agrees that it is out. */
  private static void settle(Lease lease, Object entry) throws Exception {
    // First, or a reader could see the leak and be told that it has no stack.
    if (lease.trace != null) describe(lease);
    Pool pool = lease.route.pool;
    if (!pool.closed && pool.get() == null) {
      // The whole client was dropped, which the recorder learns as an orphaned lease.
      lease.settled = true;
    } else if (pool.closed || !Boolean.FALSE.equals(pool.countsAsLeased(entry))) {
      Recorder.proveLeaked(lease.id);
      lease.settled = true;
    } else if (++lease.doubts == LOOKS_BEFORE_WRITE_OFF) {
      lease.writeOff();
    }
  }

  /** The one collection that the shim ever asks for. */
  private static void collectOnce() throws InterruptedException {
    collectedAtExit = true;
    for (int slot = 1, used = Recorder.slotsUsed(); slot < used; slot++) {
      Lease lease = Lease.inSlot(slot);
      if (lease != null && lease.watch != null && !lease.settled) PINNED.add(lease.route.pool.get());
    }
    if (PINNED.isEmpty()) return;
    // References are queued by another thread. Stragglers behind this one are caught by the second last look.
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    PINNED.add(new PhantomReference<>(new Object(), queue));
    Recorder.collectGarbage();
    queue.remove(1000);
  }
}
