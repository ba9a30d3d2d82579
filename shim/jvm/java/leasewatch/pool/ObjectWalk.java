package leasewatch.pool;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** A bounded search along fields, nearest objects first. It runs none of the service's code, and loads no class. */
abstract class ObjectWalk {
  private static final ClassValue<long[]> FIELDS = new ClassValue<long[]>() {
    @Override
    protected long[] computeValue(Class<?> type) {
      return referenceFields(type);
    }
  };

  /** Those that the class itself declares. */
  private static native long[] referenceFields(Class<?> type);

  private static native Object valueOf(Object owner, long field);

  /** False to go no further from this object. */
  abstract boolean visit(Object found, int depth);

  final void walk(List<Object> roots, int mostDepth, int mostObjects) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<Object, Boolean>());
    List<Object> level = roots;
    for (int depth = 0; depth <= mostDepth && !level.isEmpty(); depth++) {
      List<Object> next = new ArrayList<>();
      for (Object found : level) {
        if (isLeaf(found) || !seen.add(found)) continue;
        if (seen.size() > mostObjects) return;
        if (visit(found, depth)) addReferences(found, next, mostObjects);
      }
      level = next;
    }
  }

  /** These lead nowhere, or everywhere. */
  private static boolean isLeaf(Object value) {
    return value == null || value instanceof String || value instanceof Number || value instanceof Enum
        || value instanceof Class || value instanceof ClassLoader || value instanceof Thread
        || value instanceof ThreadGroup || value instanceof Reference
        || value.getClass().isArray() && !(value instanceof Object[]);
  }

  private static void addReferences(Object owner, List<Object> into, int most) {
    if (owner instanceof Object[]) {
      Object[] items = (Object[]) owner;
      for (int i = 0; i < Math.min(items.length, most); i++) {
        if (items[i] != null) into.add(items[i]);
      }
    }
    for (Class<?> type = owner.getClass(); type != null && !type.isArray(); type = type.getSuperclass()) {
      for (long field : FIELDS.get(type)) into.add(valueOf(owner, field));
    }
  }
}
