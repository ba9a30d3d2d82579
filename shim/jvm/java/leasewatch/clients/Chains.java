package leasewatch.clients;

import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import leasewatch.pool.FieldPath;

/** Reads the JDK's linked structures without their locks, so an answer may be a moment out of date. */
final class Chains {
  private static final FieldPath FIRST_ITEM = new FieldPath("head|first");
  private static final FieldPath ITEM = new FieldPath("item");
  private static final FieldPath NEXT = new FieldPath("next");
  private static final FieldPath FIRST_WAITER = new FieldPath("firstWaiter");
  private static final FieldPath NEXT_WAITER = new FieldPath("nextWaiter");
  private static final FieldPath STATUS = new FieldPath("status|waitStatus");
  /** Set both in -2, which marks a waiter up to JDK 13, and in the later COND. */
  private static final int ON_CONDITION = 2;
  private static final int LONGEST = 100_000;

  private Chains() {}

  /** The items of a LinkedList or a LinkedBlockingQueue. Null for anything else, or if it changed under the walk. */
  static List<Object> items(Object list) throws IllegalAccessException {
    if (!(list instanceof LinkedList || list instanceof LinkedBlockingQueue)) return null;
    List<Object> items = new ArrayList<>();
    int steps = 0;
    for (Object node = FIRST_ITEM.get(list), next; node != null; node = next) {
      Object item = ITEM.get(node);
      if (item != null) items.add(item);
      next = NEXT.get(node);
      if (next == node || ++steps == LONGEST) return null;
    }
    return items;
  }

  /** How many threads await a Condition of a ReentrantLock. */
  static int waitersOn(Object condition) throws IllegalAccessException {
    int waiters = 0;
    Object node = FIRST_WAITER.get(condition);
    for (int steps = 0; node != null && steps < LONGEST; steps++, node = NEXT_WAITER.get(node)) {
      if ((STATUS.getInt(node, 0) & ON_CONDITION) != 0) waiters++;
    }
    return waiters;
  }
}
