package leasewatch.clients;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import leasewatch.pool.CallSite;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;

/** What OkHttp's two pools share. A "call" here is the object with a call's state: in 3.14 its Transmitter. */
final class OkHttpCalls {
  static final FieldPath CONNECTION = new FieldPath("connection");
  static final FieldPath SOCKET = new FieldPath("rawSocket");
  private static final FieldPath TRANSMITTER = new FieldPath("transmitter");
  private static final FieldPath CALLS = new FieldPath("calls|transmitters");
  private static final FieldPath HTTP_2 = new FieldPath("http2Connection");
  private static final String USER_AGENT = "okhttp/(\\d+\\.\\d+\\.\\d+(?:-[A-Za-z0-9.]+)?)";

  /** Each newBuilder() makes a pool and a dispatcher, and drops them. */
  static final LeasewatchHook POOL_CREATED = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager) {
      CallSite.poolCreated(manager);
      return null;
    }
  };

  private OkHttpCalls() {}

  static Description describe(String held) {
    return new Description(held, "upstream")
        .exchanges()
        .library("okhttp3.", "okio.")
        .ownIo("*okhttp3.internal.http1.", "*okhttp3.internal.http2.", "*okhttp3.internal.connection.Exchange",
            "*okhttp3.internal.connection.ConnectInterceptor", "*okhttp3.internal.ws.")
        .connectTimeout("connectTimeout")
        .handshakeTimeout("readTimeout")
        .readTimeout("readTimeout");
  }

  /** The jars have it only in the default User-Agent, a constant in one of these classes. */
  static String version(Class<?> library) {
    String path = '/' + library.getName().replace('.', '/');
    String root = path.substring(0, path.lastIndexOf("okhttp3/"));
    for (String type : new String[] {"Version", "http/BridgeInterceptor"}) {
      try (InputStream in = library.getResourceAsStream(root + "okhttp3/internal/" + type + ".class")) {
        Scanner constants = in == null ? null : new Scanner(in, "ISO-8859-1");
        if (constants != null && constants.findWithinHorizon(USER_AGENT, 0) != null) return constants.match().group(1);
      } catch (IOException unreadable) {
        return null;
      }
    }
    return null;
  }

  static Object stateOf(Object realCall) throws IllegalAccessException {
    return TRANSMITTER.getOrSelf(realCall);
  }

  static boolean isMultiplexed(Object connection) throws IllegalAccessException {
    return HTTP_2.get(connection) != null;
  }

  /** A removal moves the others towards the front, so a look from the back misses none even without the lock. */
  static Object[] referencesOn(Object connection) throws IllegalAccessException {
    List<?> calls = (List<?>) CALLS.get(connection);
    List<Object> references = new ArrayList<>();
    for (int i = calls == null ? -1 : calls.size() - 1; i >= 0; i--) {
      try {
        Object reference = calls.get(i);
        if (reference != null) references.add(reference);
      } catch (IndexOutOfBoundsException shrunk) {
        continue;
      }
    }
    return references.toArray();
  }

  /**
   * The call's connection or, with HTTP/2, that connection's weak reference to the call. Neither keeps the call alive
   * while it is looked at. Null if it has no connection.
   */
  static Object entryOf(Object call) throws IllegalAccessException {
    Object connection = CONNECTION.get(call);
    if (!isMultiplexed(connection)) return connection;
    for (Object reference : referencesOn(connection)) {
      if (((Reference<?>) reference).get() == call) return reference;
    }
    return null;
  }
}
