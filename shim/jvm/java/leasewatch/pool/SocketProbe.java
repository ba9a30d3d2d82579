package leasewatch.pool;

import java.lang.ref.WeakReference;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.ReentrantLock;

/** Looks into one of the JDK's sockets, below any TLS, or one of Netty's native ones. */
final class SocketProbe extends WeakReference<Object> {
  private static final FieldPath UNDER_TLS = new FieldPath("self");
  private static final FieldPath IMPL = new FieldPath("impl");
  private static final FieldPath DELEGATE = new FieldPath("delegate");
  private static final FieldPath CHANNEL = new FieldPath("sc");
  private static final FieldPath FD = new FieldPath("fd.fd");
  private static final FieldPath TIMEOUT = new FieldPath("timeout");
  private static final FieldPath READ_LOCK = new FieldPath("readLock");
  private static final FieldPath WRITE_LOCK = new FieldPath("writeLock");
  private static final FieldPath LOCK_OWNER = new FieldPath("sync.exclusiveOwnerThread");
  private static final FieldPath NON_BLOCKING = new FieldPath("nonBlocking");
  private static final FieldPath BLOCKING = new FieldPath("blocking");
  private static final FieldPath USERS = new FieldPath("fdUseCount");
  /** From JDK 13 a socket keeps its descriptor's number after closing it, and only its state tells. */
  private static final FieldPath STATE = new FieldPath("state");
  private static final int CLOSING = 4;
  private static final FieldPath NETTY_FD = new FieldPath("fd");
  private static final int NETTY_CLOSED = 1;

  final long cookie;

  private SocketProbe(Object core, long cookie) {
    super(core);
    this.cookie = cookie;
  }

  /** Null if the socket has no descriptor yet, or is of another kind. */
  static SocketProbe of(Object socket) throws IllegalAccessException {
    Object plain = UNDER_TLS.getOrSelf(UNDER_TLS.getOrSelf(socket));
    Object core = CHANNEL.get(plain) != null ? plain : DELEGATE.getOrSelf(IMPL.getOrSelf(plain));
    int fd = fdOf(core);
    return fd < 0 ? null : new SocketProbe(core, Recorder.socketCookie(fd));
  }

  static boolean isNettys(Object socket) {
    return socket != null && socket.getClass().getName().endsWith(".LinuxSocket");
  }

  private static int fdOf(Object core) throws IllegalAccessException {
    if (isNettys(core)) return (STATE.getInt(core, 0) & NETTY_CLOSED) != 0 ? -1 : NETTY_FD.getInt(core, -1);
    Object owner = CHANNEL.getOrSelf(core);
    return STATE.getInt(owner, 0) >= CLOSING ? -1 : FD.getInt(owner, -1);
  }

  /** Negative once closed. */
  int fd() throws IllegalAccessException {
    return fdOf(get());
  }

  int readTimeout() throws IllegalAccessException {
    int timeout = TIMEOUT.getInt(get(), -1);
    return timeout < 0 ? Recorder.TIMEOUT_UNKNOWN : Timeouts.zeroIsUnlimited(timeout);
  }

  private static boolean isOnEventLoop(Object channel) throws IllegalAccessException {
    return Boolean.TRUE.equals(NON_BLOCKING.get(channel)) || Boolean.FALSE.equals(BLOCKING.get(channel));
  }

  /** The thread that is reading or writing, unless that is an event loop. Null if there is none, and before JDK 13. */
  Thread user() throws IllegalAccessException {
    Object core = get();
    if (core instanceof SocketChannel && isOnEventLoop(core)) return null;
    core = CHANNEL.getOrSelf(core);
    Object writer = LOCK_OWNER.get(WRITE_LOCK.get(core));
    return (Thread) (writer != null ? writer : LOCK_OWNER.get(READ_LOCK.get(core)));
  }

  int activity() throws IllegalAccessException {
    Object core = CHANNEL.getOrSelf(get());
    if (core == null) return Recorder.IDLE;
    Object readLock = READ_LOCK.get(core);
    if (readLock instanceof ReentrantLock) {
      if (((ReentrantLock) WRITE_LOCK.get(core)).isLocked()) return Recorder.WRITING;
      return ((ReentrantLock) readLock).isLocked() ? Recorder.READING : Recorder.IDLE;
    }
    // Up to JDK 12 a socket only counts its users, so a blocked writer reads as a reader.
    int users = USERS.getInt(core, -1);
    if (users < 0) return Recorder.UNKNOWN;
    return users > 0 ? Recorder.READING : Recorder.IDLE;
  }
}
