package leasewatch.clients;

import java.net.SocketTimeoutException;
import leasewatch.pool.FieldPath;

/** Finds things in Netty's channels, and in Reactor Netty's connections around them. */
final class NettyChannels {
  private static final FieldPath INNER = new FieldPath("connection");
  private static final FieldPath CHANNEL = new FieldPath("channel");
  private static final FieldPath SOCKET = new FieldPath("socket|ch");
  private static final FieldPath ATTRIBUTES = new FieldPath("attributes");
  private static final FieldPath VALUE = new FieldPath("value");

  private NettyChannels() {}

  /** The connection under the operations of one request. */
  static Object innermost(Object connection) throws IllegalAccessException {
    return INNER.getOrSelf(INNER.getOrSelf(connection));
  }

  /** The JDK's SocketChannel, or the socket of a native transport. */
  static Object socketOf(Object channelOrConnection) throws IllegalAccessException {
    return SOCKET.get(CHANNEL.getOrSelf(innermost(channelOrConnection)));
  }

  /** Netty's read timeout is no IOException, so Lease.failed would not know it for one. */
  static Throwable asInJdk(Object thrown) {
    boolean timedOut = thrown.getClass().getName().endsWith(".ReadTimeoutException");
    return timedOut ? new SocketTimeoutException() : (Throwable) thrown;
  }

  /** The value, among the attributes of a connection's channel, that has this field; or null. */
  static Object attributeWith(Object connection, FieldPath field) throws IllegalAccessException {
    Object[] attributes = (Object[]) ATTRIBUTES.get(CHANNEL.get(connection));
    for (int i = 0; attributes != null && i < attributes.length; i++) {
      if (field.get(VALUE.get(attributes[i])) != null) return VALUE.get(attributes[i]);
    }
    return null;
  }
}
