package leasewatch.clients;

import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Recorder;
import leasewatch.pool.Submission;
import leasewatch.pool.Timeouts;

/**
 * What Apache's asynchronous clients share. The reactor can reach every exchange, so a collection proves nothing and
 * there is no handle to watch.
 */
abstract class ApacheAsyncClient extends ApacheClient {
  private static final FieldPath INNER_SESSION = new FieldPath("ioSession|session");
  private static final FieldPath CHANNEL = new FieldPath("channel");
  private static final FieldPath INTEREST = new FieldPath("key.interestOps");
  private static final FieldPath LAST_READ = new FieldPath("lastReadTime");
  private static final FieldPath LAST_WRITE = new FieldPath("lastWriteTime");
  private static final FieldPath TLS_INTEREST = new FieldPath("appEventMask");
  static final FieldPath SOCKET_TIMEOUT = new FieldPath("socketTimeout");
  private static final int MOST_WRAPPERS = 8;
  static final String FINISH_EXCHANGE =
      "let the response consumer take the whole body, or cancel the request's future, on every path";

  /** Around the methods of the pool's callback that take an exception, or nothing. */
  static final LeasewatchHook NOT_GRANTED = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object callback, Object thrown) {
      notGranted(callback, thrown);
      return null;
    }
  };

  ApacheAsyncClient(String name, int defaultRouteLimit, int defaultPoolLimit) {
    super(name, defaultRouteLimit, defaultPoolLimit);
  }

  /** The session that layers TLS on the connection, if there is one. */
  abstract Object tlsSessionOf(Object connection) throws Exception;

  /** The reactor's own session, under TLS and logging. */
  static Object sessionOf(Object connection) throws Exception {
    Object session = connection;
    for (int i = 0; i < MOST_WRAPPERS && session != null && !(CHANNEL.get(session) instanceof SocketChannel); i++) {
      session = INNER_SESSION.get(session);
    }
    return session;
  }

  static Object channelOf(Object connection) throws Exception {
    return CHANNEL.get(sessionOf(connection));
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return channelOf(connectionOf(entry));
  }

  @Override
  protected long bytesConsumed(Object entry) throws Exception {
    Object session = sessionOf(connectionOf(entry));
    return LAST_READ.getLong(session, 0) + LAST_WRITE.getLong(session, 0);
  }

  /** The reactor stops reading when the consumer asks for no more. */
  @Override
  protected int activity(Object entry, int ofSocket) throws Exception {
    Object connection = connectionOf(entry);
    int interest = INTEREST.getInt(sessionOf(connection), -1);
    if (interest < 0) return Recorder.UNKNOWN;
    if ((interest & SelectionKey.OP_WRITE) != 0) return Recorder.WRITING;
    int wanted = TLS_INTEREST.getInt(tlsSessionOf(connection), interest);
    return (wanted & SelectionKey.OP_READ) != 0 ? Recorder.READING : Recorder.IDLE;
  }

  static void notGranted(Object callback, Object thrown) {
    Lease lease = Submission.take(callback);
    if (lease != null) lease.gaveUp(Timeouts.isExpiry((Throwable) thrown));
  }

  static void responded(Lease lease, Object response) throws Exception {
    if (lease != null) lease.responded(ApacheHooks.STATUS.getInt(response, 0));
  }

  static void failed(Lease lease, Object thrown) {
    if (lease != null) lease.failed((Throwable) thrown);
  }
}
