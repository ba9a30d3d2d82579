package leasewatch.pool;

import jdk.internal.vm.annotation.Stable;

/**
 * Reads along field names such as "conn.inBuffer|inbuffer.bufferpos", where "|" offers names that differ by version.
 * It runs none of the service's code and takes none of its locks.
 */
public final class FieldPath {
  @Stable private final FieldName[] lead;
  @Stable private final FieldName last;

  public FieldPath(String path) {
    String[] names = path.split("\\.");
    lead = new FieldName[names.length - 1];
    for (int i = 0; i < lead.length; i++) lead[i] = new FieldName(names[i]);
    last = new FieldName(names[lead.length]);
  }

  private Object owner(Object root) throws IllegalAccessException {
    Object owner = root;
    for (FieldName name : lead) owner = name.read(owner);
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

  public long getLong(Object root, long missing) throws IllegalAccessException {
    return last.readLong(owner(root), missing);
  }

  public int getInt(Object root, int missing) throws IllegalAccessException {
    return (int) getLong(root, missing);
  }
}
