package leasewatch.pool;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import jdk.internal.vm.annotation.ForceInline;

/** Finds what is kept beside one of the service's objects, without a lock, an allocation or a strong reference. */
final class WeakMap<V extends WeakMap.Entry> {
  /** Values extend this, and refer weakly to their own key. */
  static class Entry extends WeakReference<Object> {
    final int hash;

    Entry(Object key, int hash, WeakMap<?> map) {
      super(key, map.collected);
      this.hash = hash;
    }
  }

  private static final class Link {
    final Entry entry;
    final Link next;

    Link(Entry entry, Link next) {
      this.entry = entry;
      this.next = next;
    }
  }

  private final boolean byIdentity;
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
  private volatile AtomicReferenceArray<Link> buckets = new AtomicReferenceArray<>(4);
  private int size;
  /** The value of a map by equality that has just one. Most pools have one route, and its hash costs more. */
  private volatile V only;

  WeakMap(boolean byIdentity) {
    this.byIdentity = byIdentity;
  }

  int hash(Object key) {
    return byIdentity ? System.identityHashCode(key) : key.hashCode();
  }

  private static int index(int hash, AtomicReferenceArray<Link> table) {
    return (hash ^ hash >>> 16) & table.length() - 1;
  }

  /** Inlined, since every hook starts with it. */
  @ForceInline
  @SuppressWarnings("unchecked")
  V get(Object key) {
    if (key == null) return null;
    V sole = only;
    if (sole != null && key.equals(sole.get())) return sole;
    int hash = hash(key);
    AtomicReferenceArray<Link> table = buckets;
    for (Link link = table.get(index(hash, table)); link != null; link = link.next) {
      if (link.entry.hash != hash) continue;
      Object known = link.entry.get();
      if (known == key || !byIdentity && key.equals(known)) return (V) link.entry;
    }
    return null;
  }

  synchronized void add(V value) {
    if (++size > buckets.length()) {
      AtomicReferenceArray<Link> larger = new AtomicReferenceArray<>(buckets.length() * 4);
      for (V known : values()) link(known, larger);
      buckets = larger;
    }
    link(value, buckets);
    only = size == 1 && !byIdentity ? value : null;
  }

  private static void link(Entry entry, AtomicReferenceArray<Link> table) {
    int index = index(entry.hash, table);
    table.set(index, new Link(entry, table.get(index)));
  }

  /** False if it was not there. */
  synchronized boolean remove(V value) {
    int before = size;
    int index = index(value.hash, buckets);
    Link kept = null;
    for (Link link = buckets.get(index); link != null; link = link.next) {
      if (link.entry == value) {
        size--;
      } else {
        kept = new Link(link.entry, kept);
      }
    }
    buckets.set(index, kept);
    if (only == value) only = null;
    return size != before;
  }

  /** Removes and returns a value whose key has been collected, or null. */
  @SuppressWarnings("unchecked")
  V pollCollected() {
    V value = (V) collected.poll();
    if (value != null) remove(value);
    return value;
  }

  void removeCollected() {
    while (pollCollected() != null) continue;
  }

  @SuppressWarnings("unchecked")
  List<V> values() {
    List<V> values = new ArrayList<>();
    AtomicReferenceArray<Link> table = buckets;
    for (int i = 0; i < table.length(); i++) {
      for (Link link = table.get(i); link != null; link = link.next) values.add((V) link.entry);
    }
    return values;
  }
}
