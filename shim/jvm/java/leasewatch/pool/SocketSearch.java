package leasewatch.pool;

import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;

/** Finds the socket inside any driver's connection. */
final class SocketSearch extends ObjectWalk {
  private static final int MOST_DEPTH = 7;
  private static final int MOST_OBJECTS = 300;

  private SocketProbe probe;

  private SocketSearch() {}

  static boolean isSocket(Object value) {
    return value instanceof Socket || value instanceof SocketChannel || SocketProbe.isNettys(value);
  }

  /** Null if there is none, as in an embedded database. */
  static SocketProbe within(Object connection) {
    SocketSearch search = new SocketSearch();
    search.walk(Collections.singletonList(connection), MOST_DEPTH, MOST_OBJECTS);
    return search.probe;
  }

  @Override
  boolean visit(Object found, int depth) {
    if (probe != null) return false;
    if (isSocket(found)) {
      try {
        probe = SocketProbe.of(found);
      } catch (IllegalAccessException unreadable) {
        return false;
      }
    }
    // A collection of several, or a pool, would lead to other connections' sockets.
    if (found.getClass() == ArrayList.class) return ((ArrayList<?>) found).size() == 1;
    return probe == null && !(found instanceof Collection || found instanceof Map) && (depth == 0 || !isShared(found));
  }

  private static boolean isShared(Object found) {
    String name = found.getClass().getName();
    return name.endsWith("Pool") || name.endsWith("DataSource") || name.endsWith("EventLoop");
  }
}
