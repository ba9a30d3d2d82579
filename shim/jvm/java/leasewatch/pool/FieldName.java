package leasewatch.pool;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import jdk.internal.vm.annotation.Stable;

/**
 * Reads the field of one name, or of the first of several, from objects of any class. Nothing here keeps a class's
 * loader alive: the Field is cached in the class that it describes.
 */
final class FieldName extends ClassValue<Object> {
  private static final int MOST_SHORTCUTS = 6;
  private static final int ABSENT = 1;
  private static final int OBJECT = 2;
  private static final int INT = 3;
  private static final int LONG = 4;

  /** Where one class keeps the field. Reflection costs several cache misses more. */
  private static final class Shortcut extends WeakReference<Class<?>> {
    @Stable final int typeHash;
    @Stable final int kind;
    @Stable final long offset;
    @Stable Shortcut next;

    Shortcut(Class<?> type, int kind, long offset) {
      super(type);
      this.typeHash = System.identityHashCode(type);
      this.kind = kind;
      this.offset = offset;
    }

    /** The hash comes first, because a weak reference that is read all the time survives concurrent collections. */
    boolean isFor(Class<?> type) {
      return typeHash == System.identityHashCode(type) && get() == type;
    }
  }

  private final String[] names;
  @Stable private Shortcut first;

  FieldName(String names) {
    this.names = names.split("\\|");
  }

  @Override
  protected Object computeValue(Class<?> type) {
    Field field = null;
    for (int i = 0; i < names.length && field == null; i++) field = Recorder.findField(type, Stacks.utf8(names[i]));
    if (LeasewatchFields.worksOn(Recorder.javaVersion())) addShortcut(type, field);
    return field == null ? Boolean.FALSE : field;
  }

  private synchronized void addShortcut(Class<?> type, Field field) {
    Class<?> held = field == null ? null : field.getType();
    int kind = held == null ? ABSENT : held == int.class ? INT : held == long.class ? LONG : OBJECT;
    if (kind == OBJECT && held.isPrimitive()) return;
    Shortcut added = new Shortcut(type, kind, field == null ? 0 : LeasewatchFields.offsetOf(field));
    Shortcut last = first;
    for (int count = 1; last != null && last.next != null; last = last.next) {
      if (++count == MOST_SHORTCUTS) return;
    }
    if (last == null) {
      first = added;
    } else {
      last.next = added;
    }
  }

  private Shortcut shortcutFor(Class<?> type) {
    Shortcut shortcut = first;
    if (shortcut == null || shortcut.isFor(type)) return shortcut;
    do {
      shortcut = shortcut.next;
    } while (shortcut != null && !shortcut.isFor(type));
    return shortcut;
  }

  /** Null if the owner is, or has no such field. */
  Object read(Object owner) throws IllegalAccessException {
    if (owner == null) return null;
    Shortcut shortcut = shortcutFor(owner.getClass());
    if (shortcut != null && shortcut.kind == OBJECT) return LeasewatchFields.objectAt(owner, shortcut.offset);
    if (shortcut != null && shortcut.kind == ABSENT) return null;
    Object field = get(owner.getClass());
    return field instanceof Field ? ((Field) field).get(owner) : null;
  }

  /** The field may be a plain number in some versions and an atomic one in others. */
  long readLong(Object owner, long missing) throws IllegalAccessException {
    if (owner == null) return missing;
    Shortcut shortcut = shortcutFor(owner.getClass());
    if (shortcut != null && shortcut.kind == INT) return LeasewatchFields.intAt(owner, shortcut.offset);
    if (shortcut != null && shortcut.kind == LONG) return LeasewatchFields.longAt(owner, shortcut.offset);
    Object field = shortcut != null ? null : get(owner.getClass());
    if (field instanceof Field && ((Field) field).getType().isPrimitive()) return ((Field) field).getLong(owner);
    Object value = read(owner);
    return value instanceof Number ? ((Number) value).longValue() : missing;
  }
}
