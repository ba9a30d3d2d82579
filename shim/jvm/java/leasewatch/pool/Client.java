package leasewatch.pool;

import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import leasewatch.weave.RecipeSource;

/**
 * An adapter: where one client library's events are, and how to read its objects. A manager is the object that stands
 * for a pool, an entry stands for one of its slots, and a handle for one lease. No method may take a lock of the
 * library's, and all may be called while other threads change what they read.
 */
public abstract class Client implements RecipeSource {
  /** The name in reports, without a version. */
  public final String name;
  private final ClassValue<Edition> editions = new ClassValue<Edition>() {
    @Override
    protected Edition computeValue(Class<?> library) {
      return editionOf(library, true);
    }
  };
  private final ClassValue<Edition> unreclaimableEditions = new ClassValue<Edition>() {
    @Override
    protected Edition computeValue(Class<?> library) {
      return editionOf(library, false);
    }
  };

  /** This adapter on one release of its library. */
  static final class Edition {
    final byte[] title;
    final int adapter;

    Edition(String title, Description description) {
      this.title = Stacks.utf8(title);
      this.adapter = Recorder.describeAdapter(Stacks.utf8(description.text()));
    }
  }

  protected Client(String name) {
    this.name = name;
  }

  public abstract Description describe(Release release);

  /** Null if it cannot be told. */
  protected abstract String version(Class<?> library);

  /** The class that version() gets. */
  protected Class<?> libraryClass(Object manager) throws Exception {
    return manager.getClass();
  }

  /** Where several adapters hook one pool class, exactly one must own each of its pools. */
  protected boolean owns(Object manager) throws Exception {
    return true;
  }

  /** An address or a URL. It may be raw: the recorder keeps only its scheme, hosts and ports. */
  protected abstract String routeName(Object manager, Object route) throws Exception;

  /** The name that the service gave the pool; null if it has none, or one that differs between runs. */
  protected String chosenName(Object manager) throws Exception {
    return null;
  }

  /** 0 where there is no limit. */
  protected abstract int routeLimit(Object manager, Object route) throws Exception;

  protected abstract int poolLimit(Object manager) throws Exception;

  protected abstract boolean isDefaultLimit(int routeLimit, int poolLimit);

  /** The entries that the pool itself counts as leased; null if that cannot be read, or not just now. */
  protected abstract Collection<?> leasedEntries(Object manager) throws Exception;

  /** For a pool that keeps no list: how many entries it counts as leased. With neither, no leak is proven. */
  protected int leasedCount(Object manager) throws Exception {
    return -1;
  }

  protected abstract Object routeOf(Object entry) throws Exception;

  /** The Socket or SocketChannel of an entry, or a driver's connection that has one somewhere inside; or null. */
  protected abstract Object socketOf(Object entry) throws Exception;

  /**
   * Bytes that the caller has taken from the entry's connection, not counting those that wait in a buffer. An
   * asynchronous client may give any number that changes when data moves.
   */
  protected abstract long bytesConsumed(Object entry) throws Exception;

  // For leases that began before an attach. Without these they are still listed, but never proven leaked.

  /** The route of each caller that the pool has queued; null if that cannot be read, or not just now. */
  protected List<Object> waitingRoutes(Object manager) throws Exception {
    return null;
  }

  /** The end of the name of the handle's class, with dots; null if there is no handle. */
  protected String handleClass() {
    return null;
  }

  protected Object entryOfHandle(Object handle) throws Exception {
    return null;
  }

  /** For a pool that keeps no list: the end of the name of a class that has an object for each lease. */
  protected String leaseClass() {
    return null;
  }

  /** The entries that are leased from this pool, given every object of leaseClass(). */
  protected Collection<?> leasedAmong(Object manager, Collection<Object> instances) throws Exception {
    return null;
  }

  /** Whether a request has begun on the entry's connection, and its response has yet to come. */
  protected boolean isInExchange(Object entry) throws Exception {
    return false;
  }

  /** False only if the entry has neither been made nor returned since this wall-clock time. */
  protected boolean mayHaveMovedSince(Object entry, long wallMillis) throws Exception {
    return true;
  }

  /** What the holder of an entry is doing, given what its socket shows. */
  protected int activity(Object entry, int ofSocket) throws Exception {
    return ofSocket;
  }

  /** False where the pool may rightly count an entry as leased for seconds before it hands that entry out. */
  protected boolean handsOutAtOnce() {
    return true;
  }

  /** The idle entries of a pool that opens connections by itself. Null if every entry begins with a lease. */
  protected Collection<?> idleEntries(Object manager) throws Exception {
    return null;
  }

  /**
   * For `leasewatch reclaim`: gives a slot that is proven lost back to its pool, by the pool's own way of discarding a
   * broken connection. Nothing may be committed or reused. It runs on a thread of its own, and alone here may call the
   * library, through Methods. The entry is null if it was collected with its handle. False if the slot was left.
   */
  protected boolean discard(Object manager, Object entry) throws Exception {
    return false;
  }

  /** False for a pool that discard() can never serve, though it serves others of its library. Asked once. */
  protected boolean isReclaimable(Object manager) throws Exception {
    return true;
  }

  final Edition editionOf(Object manager) throws Exception {
    return (isReclaimable(manager) ? editions : unreclaimableEditions).get(libraryClass(manager));
  }

  private Edition editionOf(Class<?> library, boolean reclaimable) {
    String version = version(library);
    Description description = describe(new Release(library, version));
    if (!reclaimable) description.dropReclaimable();
    return new Edition(version == null ? name : name + ' ' + version, description);
  }

  /** Reads a property from a resource that lies beside the class whose name ends in the suffix, wherever it moved. */
  protected static String property(Class<?> manager, String suffix, String resource, String key) {
    for (Class<?> type = manager; type != null; type = type.getSuperclass()) {
      String path = '/' + type.getName().replace('.', '/');
      if (path.endsWith(suffix))
        return property(type, path.substring(0, path.length() - suffix.length()) + resource, key);
    }
    return null;
  }

  protected static String property(Class<?> type, String resource, String key) {
    try (InputStream in = type.getResourceAsStream(resource)) {
      Properties properties = new Properties();
      if (in != null) properties.load(in);
      return properties.getProperty(key);
    } catch (IOException | RuntimeException unreadable) {
      return null;
    }
  }
}
