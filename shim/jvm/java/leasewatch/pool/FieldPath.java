package leasewatch.pool;

import java.lang.reflect.Field;

/**
 * Reads along field names such as "conn.inBuffer|inbuffer.bufferpos", where "|" offers names that differ by version.
 * It runs none of the service's code and takes none of its locks.
 */
public final class FieldPath {
  /** What is cached lives in the class that it describes, and so does not keep that class's loader alive. */
  private static final class Step extends ClassValue<Object> {
    private final String[] names;

    Step(String names) {
      this.names = names.split("\\|");
    }

    @Override
    protected Object computeValue(Class<?> type) {
      for (String name : names) {
        Field field = Recorder.findField(type, Stacks.utf8(name));
        if (field != null) return field;
      }
      return Boolean.FALSE;
    }

    Field in(Object owner) {
      Object field = owner == null ? null : get(owner.getClass());
      return field instanceof Field ? (Field) field : null;
    }

    Object read(Object owner) throws IllegalAccessException {
      Field field = in(owner);
      return field == null ? null : field.get(owner);
    }
  }

  private final Step[] lead;
  private final Step last;

  public FieldPath(String path) {
    String[] names = path.split("\\.");
    lead = new Step[names.length - 1];
    for (int i = 0; i < lead.length; i++) lead[i] = new Step(names[i]);
    last = new Step(names[lead.length]);
  }

  private Object owner(Object root) throws IllegalAccessException {
    Object owner = root;
    for (Step step : lead) owner = step.read(owner);
    return owner;
  }

  /** Null if anything on the way is null or has no such field. */
  public Object get(Object root) throws IllegalAccessException {
    return last.read(owner(root));
  }

  /** Like get, but returns the root where that would return null. */
  public Object getOrSelf(Object root) throws IllegalAccessException {
    Object value = get(root);
    return value == null ? root : value;
  }

  /** The field may be a plain number in some versions and an atomic one in others. */
  public long getLong(Object root, long missing) throws IllegalAccessException {
    Object owner = owner(root);
    Field field = last.in(owner);
    if (field == null) return missing;
    if (field.getType().isPrimitive()) return field.getLong(owner);
    Object value = field.get(owner);
    return value instanceof Number ? ((Number) value).longValue() : missing;
  }

  public int getInt(Object root, int missing) throws IllegalAccessException {
    return (int) getLong(root, missing);
  }
}
