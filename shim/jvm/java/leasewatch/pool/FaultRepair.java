package leasewatch.pool;

import java.util.List;

/** A hook that runs out of stack or heap can miss the end of a wait or a lease. The pool's own books then decide. */
final class FaultRepair {
  private static int faultsSeen;
  private static int ticksLeft;

  private FaultRepair() {}

  static void tick() throws Exception {
    int faults = LeasewatchHook.faults;
    if (faults != faultsSeen) {
      Recorder.countFaults(faults - faultsSeen);
      faultsSeen = faults;
      ticksLeft = 4 * Examiner.LOOKS_BEFORE_WRITE_OFF;
    }
    if (ticksLeft == 0) return;
    ticksLeft--;
    for (Lease lease : Lease.all()) {
      if (lease.handleCollected || lease.settled || !isOver(lease)) continue;
      if (++lease.doubts < Examiner.LOOKS_BEFORE_WRITE_OFF) continue;
      if (lease.connection == null) {
        lease.gaveUp(false);
      } else {
        lease.writeOff();
      }
    }
  }

  private static boolean isOver(Lease lease) throws Exception {
    Pool pool = lease.route.pool;
    if (pool.closed || !pool.client.handsOutAtOnce()) return false;
    if (lease.connection != null) return Boolean.FALSE.equals(pool.countsAsLeased(lease.connection.get()));
    List<Object> queue = pool.client.waitingRoutes(pool.get());
    return queue != null && queue.isEmpty();
  }
}
