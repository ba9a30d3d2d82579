package leasewatch.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Takes over a pool that was in use before an attach. Calls that were already under way run their old code, and report
 * nothing, so the pool's own books stand in for the hooks until those calls are through.
 */
public final class Adoption {
  /** Long enough for a thread that is not blocked to leave the old code. */
  private static final long SETTLE_MS = 200;
  private static final int QUIET_TICKS_BEFORE_DONE = 8;
  /** Time for the command to read the table, on a machine in trouble. */
  private static final int TICKS_OF_A_LOOK = 120;
  /** In these the ticker sees that callers queue, and looks at the holders. */
  private static final int TICKS_BEFORE_REPORT = 7;
  private static final int TRIES = 1000;
  private static final List<Adoption> UNDER_WAY = new CopyOnWriteArrayList<>();

  private final Pool pool;
  private final List<Lease> holders = new ArrayList<>();
  private final AdoptedWaiters waiters;
  private final List<Lease> inExchange = new LinkedList<>();
  private int quietTicks;
  private int ticks;

  private Adoption(Pool pool) {
    this.pool = pool;
    this.waiters = new AdoptedWaiters(pool);
  }

  static native long startWait(int route);

  /** Without hooks it is one look, which ends by itself. */
  static void adopt(Class<?>[] loaded, boolean hooked) throws Exception {
    HeapSearch heap = new HeapSearch(loaded);
    if (!heap.mayFindPools()) return;
    Thread.sleep(SETTLE_MS);
    long walkedAt = System.currentTimeMillis();
    heap.walk();
    List<Adoption> adoptions = new ArrayList<>();
    for (Map.Entry<Object, Pool> found : heap.pools.entrySet()) {
      Adoption adoption = new Adoption(found.getValue());
      adoption.pool.unhooked = !hooked;
      adoption.pool.walkedAt = walkedAt;
      Object manager = found.getKey();
      for (int i = 0; i < TRIES; i++, Thread.yield()) {
        if (adoption.adoptHolders(manager, heap.leasedEntries(adoption.pool.client, manager), heap.handles)) break;
      }
      adoptions.add(adoption);
    }
    nameHolders(adoptions, heap);
    nameWaiters(adoptions, heap);

    Thread.sleep(SETTLE_MS);
    // With no hooks, a slot may have been taken just after the walk. Its handle would be there now.
    if (!hooked && !seeminglyLost(adoptions, heap, walkedAt).isEmpty()) heap.walk();
    for (Lease lost : seeminglyLost(adoptions, heap, walkedAt)) lost.handleCollected = true;
    UNDER_WAY.addAll(adoptions);
    Examiner.awaitTicks(TICKS_BEFORE_REPORT);
  }

  private static void nameHolders(List<Adoption> adoptions, HeapSearch heap) throws Exception {
    Map<Object, Lease> byHandle = new IdentityHashMap<>();
    for (Adoption adoption : adoptions) {
      for (Lease lease : adoption.holders) {
        Object held = adoption.pool.client.handleClass() == null ? lease.connection.get()
                                                                 : heap.handles.get(lease.connection.get());
        if (held != null) byHandle.put(held, lease);
      }
    }
    HolderSearch.nameHolders(byHandle, heap.threads);
    for (Lease lease : byHandle.values()) {
      if (lease.route.pool.unhooked) HolderLooks.seeNow(lease);
    }
  }

  private static void nameWaiters(List<Adoption> adoptions, HeapSearch heap) throws Exception {
    Map<Client, List<Lease>> byClient = new IdentityHashMap<>();
    for (Adoption adoption : adoptions) {
      adoption.waiters.match(adoption.pool.get());
      if (adoption.waiters.leases.isEmpty()) continue;
      if (!byClient.containsKey(adoption.pool.client)) byClient.put(adoption.pool.client, new ArrayList<>());
      byClient.get(adoption.pool.client).addAll(adoption.waiters.leases);
    }
    for (List<Lease> waiters : byClient.values()) WaiterSearch.nameWaiters(waiters, heap.threads);
  }

  /** Slots that were out during the walk, and whose handles were nowhere on the heap. */
  private static List<Lease> seeminglyLost(List<Adoption> adoptions, HeapSearch heap, long walkedAt) throws Exception {
    List<Lease> lost = new ArrayList<>();
    for (Adoption adoption : adoptions) {
      Client client = adoption.pool.client;
      if (client.handleClass() == null) continue;
      for (Lease lease : adoption.holders) {
        Object entry = lease.connection.get();
        if (entry == null || lease.watch != null || heap.handles.containsKey(entry)) continue;
        if (!client.mayHaveMovedSince(entry, walkedAt) && !lease.connection.isInUse()) lost.add(lease);
      }
    }
    return lost;
  }

  /** With no hooks, a slot may go to another caller unseen. Its lease then stays on record as it was last seen. */
  static boolean mayHaveEndedUnseen(Lease lease) throws Exception {
    Pool pool = lease.route.pool;
    if (!pool.unhooked) return false;
    Object entry = lease.connection.get();
    return entry != null && pool.client.mayHaveMovedSince(entry, pool.walkedAt);
  }

  /** Ends the look that was taken without hooks, if there is one. */
  static synchronized void endLook() {
    for (Adoption adoption : UNDER_WAY) {
      if (adoption.pool.unhooked) adoption.end();
    }
  }

  /** False if the pool's books could not be read just now. */
  private boolean adoptHolders(Object manager, Collection<?> leased, Map<Object, Object> handles) throws Exception {
    if (leased == null) return false;
    Object[] entries;
    try {
      entries = leased.toArray();
    } catch (ConcurrentModificationException | ArrayIndexOutOfBoundsException changing) {
      return false;
    }
    for (Object entry : entries) {
      if (entry == null || Lease.on(entry) != null) continue;
      Lease lease = Lease.adopted(pool.route(manager, pool.client.routeOf(entry)));
      if (lease == null) break;
      // With no hooks, a handle that was closed and then collected would pass for a leak.
      lease.granted(entry, pool.unhooked ? null : handles.get(entry));
      lease.sending();
      holders.add(lease);
      inExchange.add(lease);
    }
    handOverAnswered();
    return true;
  }

  /** Their status is unknown, so they go back to being simply with the caller. */
  private void handOverAnswered() throws Exception {
    for (Iterator<Lease> leases = inExchange.iterator(); leases.hasNext();) {
      Lease lease = leases.next();
      if (lease.connection.lease() == lease && pool.client.isInExchange(lease.connection.get())) continue;
      Recorder.connected(lease.id);
      leases.remove();
    }
  }

  /** On each tick. */
  static synchronized void reconcile() throws Exception {
    for (Adoption adoption : UNDER_WAY) {
      Object manager = adoption.pool.get();
      boolean goesOn = manager != null && adoption.keepUp(manager);
      if (adoption.pool.unhooked ? ++adoption.ticks == TICKS_OF_A_LOOK : !goesOn) adoption.end();
    }
  }

  private void end() {
    UNDER_WAY.remove(this);
    for (Lease waiter : waiters.leases) waiter.gaveUp(false);
    if (!pool.unhooked) return;
    for (Lease lease : holders) {
      if (lease.connection.lease() == lease) lease.release(true, 0);
    }
    pool.forget();
  }

  /** False once nothing from before the attach is left waiting, for a slot or a response. */
  private boolean keepUp(Object manager) throws Exception {
    int waitersBefore = waiters.leases.size();
    handOverAnswered();
    if (!waiters.match(manager)) return ++quietTicks < TRIES || !inExchange.isEmpty();
    if (pool.unhooked) return true;
    // A caller that has left the queue unseen may hold a slot now.
    if (waiters.leases.size() < waitersBefore) {
      adoptHolders(manager, pool.client.leasedEntries(manager), new HashMap<Object, Object>());
    }
    // A release that came just before its lease was adopted went unseen.
    for (Lease lease : holders) {
      boolean open = lease.connection.lease() == lease && !lease.reclaiming;
      // A hook may be granting the entry again right now, and a release would unlink that lease.
      if (open && Boolean.FALSE.equals(pool.countsAsLeased(lease.connection.get()))) lease.writeOff();
    }
    quietTicks = waiters.leases.isEmpty() && inExchange.isEmpty() ? quietTicks + 1 : 0;
    return quietTicks < QUIET_TICKS_BEFORE_DONE;
  }
}
