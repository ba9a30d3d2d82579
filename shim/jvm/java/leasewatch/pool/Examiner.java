package leasewatch.pool;

import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Runs on each tick, and tells the recorder what every open lease is doing. It leaves quiet pools alone: a weak
 * reference that is read during a concurrent collection survives it, so steady reading would keep a dropped pool alive.
 */
public final class Examiner implements Runnable {
  /** Time per tick for naming stacks: under 1% of a core, unless every stack was asked for. */
  private static final long NAMING_NS = 1_000_000;
  /** What is left over is saved, since the first stacks of an incident take far longer to name than later ones. */
  private static final long MOST_SAVED_NS = 50_000_000;
  private static final long UNLIMITED_NAMING_NS = 100_000_000;
  /** With more open leases than this, the kernel is asked about each one's socket less often than every tick. */
  private static final int SOCKETS_PER_TICK = 256;
  private static final long LONGEST_AWAIT_NS = 10_000_000_000L;
  private static final long POLL_MS = 20;
  /** A pool's own books are read without its lock, so one look can be wrong. */
  static final int LOOKS_BEFORE_WRITE_OFF = 8;

  /** What else must run on each tick. */
  static final List<Runnable> CHORES = new CopyOnWriteArrayList<>();
  /** Kept alive from the last collection on. */
  private static List<Object> pinnedAtExit;
  private static int firstSlot;
  private static long savedNs = MOST_SAVED_NS;
  /** Whoever sees it grow also sees what that tick did. */
  private static volatile int ticks;

  /** The shutdown hook under `leasewatch run`. */
  @Override
  public void run() {
    Recorder.finish();
  }

  static void examine(boolean last, boolean allStacks) throws Exception {
    FaultRepair.tick();
    if (last && pinnedAtExit == null) collectAtExit();
    for (Reference<?> watch; (watch = Lease.HandleWatch.COLLECTED.poll()) != null;) {
      ((Lease.HandleWatch) watch).lease.handleCollected = true;
    }
    Submission.giveUpCollected();
    for (Pool dropped; (dropped = Pool.ALL.pollCollected()) != null;) {
      dropped.dropped = true;
      Pool.OPEN.remove(dropped);
      dropped.orphanLeases();
      Recorder.forgetPool(dropped.id);
    }

    long allowance = last || allStacks ? UNLIMITED_NAMING_NS : NAMING_NS;
    savedNs = Math.min(examineLeases(last ? Long.MAX_VALUE : allowance + savedNs), MOST_SAVED_NS);
    HolderLooks.lookAtHolders(last);
    Samples.record(System.nanoTime() + allowance / 4);
    PoolAudit.examinePools();
    for (Runnable chore : CHORES) chore.run();
    ticks++;
  }

  /** For a command's thread. False if the ticker has taken too long over them. */
  static boolean awaitTicks(int count) throws InterruptedException {
    long deadline = System.nanoTime() + LONGEST_AWAIT_NS;
    for (int start = ticks; ticks - start < count; Thread.sleep(POLL_MS)) {
      if (System.nanoTime() - deadline > 0) return false;
    }
    return true;
  }

  /** Returns the time that it left unused. */
  private static long examineLeases(long namingNs) throws Exception {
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
    return Math.max(namingLeft, 0);
  }

  private static void describe(Lease lease) {
    Throwable trace = lease.trace;
    if (trace == null) return;
    Recorder.describe(lease.id, Stacks.store(trace), Stacks.utf8(lease.threadName));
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
    if (lease.takenBack == 0) {
      pool.held++;
    } else if (!lease.settled) {
      recordTakenBack(lease);
    }
    if (lease.settled) return Recorder.observe(lease.id, Recorder.IDLE, 0, Recorder.UNKNOWN);
    if (Adoption.mayHaveEndedUnseen(lease)) return 0;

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
    int activity = lease.activity();
    // It has just been closed under its caller, and what was read may be the closing.
    if (lease.settled) return 0;
    if (lease.handleCollected) settle(lease, entry);
    return Recorder.observe(lease.id, activity, lease.consumed, consumed);
  }

  private static void recordTakenBack(Lease lease) {
    describe(lease);
    if (lease.takenBack == Recorder.COLLECTED) Recorder.proveLeaked(lease.id);
    Recorder.takeBack(lease.id, lease.takenBack);
    lease.settled = true;
  }

  /** Nothing can return this lease any more. It is a leak if the pool agrees that it is out. */
  private static void settle(Lease lease, Object entry) throws Exception {
    // First, or a reader could see the leak and be told that it has no stack.
    describe(lease);
    Pool pool = lease.route.pool;
    if (!pool.closed && pool.get() == null) {
      // The whole client was dropped, which the recorder learns as an orphaned lease.
      lease.settled = true;
      return;
    }
    Boolean leased = pool.closed ? Boolean.TRUE : pool.countsAsLeased(entry);
    if (Boolean.TRUE.equals(leased)) {
      Recorder.proveLeaked(lease.id);
      lease.proven = true;
      lease.settled = true;
    } else if (leased != null && ++lease.doubts == LOOKS_BEFORE_WRITE_OFF) {
      lease.writeOff();
    }
  }

  private static void collectAtExit() throws InterruptedException {
    pinnedAtExit = ForcedCollection.managersInDoubt();
    if (!pinnedAtExit.isEmpty() && !ForcedCollection.run()) Recorder.countIgnoredCollection();
  }
}
