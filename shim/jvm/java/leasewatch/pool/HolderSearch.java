package leasewatch.pool;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the thread that has a lease from before an attach: the only one that leads to its handle, from a variable on
 * its stack or from a thread-local, where transaction managers keep theirs.
 */
final class HolderSearch extends ObjectWalk {
  private static final FieldPath THREAD_LOCALS = new FieldPath("threadLocals.table");
  private static final FieldPath VALUE = new FieldPath("value");
  /** Enough for a stream inside a few wrappers. Much further, a variable leads to all that the service has. */
  private static final int DEPTH_FROM_STACK = 5;
  private static final int DEPTH_FROM_THREAD_LOCAL = 8;
  private static final int MOST_OBJECTS = 4000;
  private static final long LONGEST_SEARCH_NS = 3_000_000_000L;

  private final Map<Object, Lease> byHandle;
  /** Null for a lease that several threads lead to. */
  private final Map<Lease, Thread> found = new IdentityHashMap<>();
  private Thread searched;

  private HolderSearch(Map<Object, Lease> byHandle) {
    this.byHandle = byHandle;
  }

  /** Notes what each thread's variables refer to. It pauses the JVM about as long as a thread dump does. */
  private static native void markStackRoots();

  /** Leaves out what other threads' variables refer to as well. */
  private static native Object[] stackRootsOf(long thread);

  static void nameHolders(Map<Object, Lease> byHandle, List<Thread> threads) throws IllegalAccessException {
    if (byHandle.isEmpty()) return;
    markStackRoots();
    HolderSearch search = new HolderSearch(byHandle);
    long deadline = System.nanoTime() + LONGEST_SEARCH_NS;
    for (Thread thread : threads) {
      if (System.nanoTime() - deadline > 0) break;
      if (thread != Thread.currentThread()) search.searchFrom(thread);
    }
    for (Map.Entry<Lease, Thread> held : search.found.entrySet()) {
      if (held.getValue() != null) held.getKey().handTo(held.getValue());
    }
  }

  private void searchFrom(Thread thread) throws IllegalAccessException {
    searched = thread;
    walk(Arrays.asList(stackRootsOf(thread.getId())), DEPTH_FROM_STACK, MOST_OBJECTS);
    Object[] table = (Object[]) THREAD_LOCALS.get(thread);
    if (table == null) return;
    List<Object> values = new ArrayList<>();
    for (Object entry : table) values.add(VALUE.get(entry));
    walk(values, DEPTH_FROM_THREAD_LOCAL, MOST_OBJECTS);
  }

  @Override
  boolean visit(Object object, int depth) {
    Lease lease = byHandle.get(object);
    if (lease != null) found.put(lease, found.getOrDefault(lease, searched) == searched ? searched : null);
    return lease == null && Pool.ALL.get(object) == null;
  }
}
