package leasewatch.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What an adapter keeps beside some of the service's objects, for as long as each of them lives. A note must not refer
 * strongly to anything of the service's. Make these once, as constants.
 */
public final class Notes<V> {
  private static final List<Notes<?>> ALL = new CopyOnWriteArrayList<>();

  static {
    Examiner.CHORES.add(new Runnable() {
      @Override
      public void run() {
        for (Notes<?> some : ALL) some.notes.removeCollected();
      }
    });
  }

  private static final class Note<V> extends WeakMap.Entry {
    V value;

    Note(Object key, V value, WeakMap<?> map) {
      super(key, map.hash(key), map);
      this.value = value;
    }
  }

  private final WeakMap<Note<V>> notes = new WeakMap<>(true);

  public Notes() {
    ALL.add(this);
  }

  /** Null if there is none. */
  public V get(Object key) {
    Note<V> note = notes.get(key);
    return note == null ? null : note.value;
  }

  public void put(Object key, V value) {
    Note<V> note = notes.get(key);
    if (note != null) {
      note.value = value;
    } else if (key != null && value != null) {
      notes.add(new Note<>(key, value, notes));
    }
  }

  /** Removes the note. Of threads that race for it, one gets it. */
  public V take(Object key) {
    Note<V> note = notes.get(key);
    return note != null && notes.remove(note) ? note.value : null;
  }

  List<V> values() {
    List<V> values = new ArrayList<>();
    for (Note<V> note : notes.values()) values.add(note.value);
    return values;
  }
}
