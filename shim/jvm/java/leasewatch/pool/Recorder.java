package leasewatch.pool;

import java.lang.annotation.Native;
import java.lang.reflect.Field;

/** The native recorder, where all lease logic lives. Its C++ headers say what each call means. */
public final class Recorder {
  @Native public static final int UNKNOWN = 0;
  @Native public static final int IDLE = 1;
  @Native public static final int READING = 2;
  @Native public static final int WRITING = 3;

  @Native static final int CONSUMED_NOTHING = 1;
  @Native static final int CONSUMED_PART = 2;

  @Native static final int DESCRIBE = 1;
  @Native static final int FORGET = 2;

  @Native public static final int ABORTED = 2;
  @Native public static final int SERVER_CLOSE = 3;
  @Native public static final int IO_ERROR = 4;
  @Native public static final int OVERFLOW = 10;
  @Native public static final int COLLECTED = 11;
  @Native public static final int EXPIRED = 12;
  @Native public static final int RECLAIMED = 13;

  @Native public static final int EXAMINED = 1;
  @Native public static final int COMPRESSED = 2;
  @Native public static final int CHUNKED = 4;
  @Native public static final int INTERRUPTED = 8;
  @Native public static final int CLOSE_FAILED = 16;

  @Native public static final int TIMEOUT_UNKNOWN = 0;
  @Native public static final int TIMEOUT_UNLIMITED = -1;

  @Native static final int MAX_LEASES = 65536;
  @Native static final int MAX_STACK_DEPTH = 256;

  private Recorder() {}

  static native int pushFrame(int caller, byte[] function, byte[] file, int line);
  static native int describeAdapter(byte[] text);

  static native int openPool(byte[] client, int adapter, int madeAt, boolean seenFromStart);

  static native void connectBegan(int route);

  static native void connectSucceeded(int route);

  static native void connectFailed(int route, byte[] error);
  static native void closePool(int pool, int closedAt);
  static native void forgetPool(int pool);
  static native void erasePool(int pool);
  static native void nameService(byte[] name);
  static native void addUnseen(byte[] client, byte[] reason);
  static native int route(int pool, byte[] address, int key, byte[] label);
  static native boolean isCurrent(int route);
  static native void setLimits(int route, int routeLimit, int poolLimit, boolean defaultLimit);

  /** A lease id is negative when its stack is wanted, and its low half is its slot. */
  static native long startWait(int route, int timeoutMs, long thread);
  static native void giveUp(long lease, boolean timedOut);
  static native void grant(long lease, long cookie, long receipt);
  static native boolean connecting(long lease, int timeoutMs);
  static native void bind(long lease, long cookie);
  static native void connected(long lease);
  static native void sending(long lease, int readTimeoutMs);
  static native boolean responded(long lease, int status);
  static native void failed(long lease, boolean timedOut);
  static native void blame(long lease, int reason);
  /** A receipt is negative when a sample is wanted. */
  static native long release(long lease, boolean reusable, int reason);
  /** Negative if no account can pay for a stack. */
  static native int stackAccount(boolean owed);
  static native void chargeStack(int account, long spentNs);
  static native void handTo(long lease, long thread);
  static native void stackCaptured(long lease, long spentNs);
  static native void countRetry(int route);
  static native void countClosedPoolCall(int route);
  static native void countUnmatchedConnect(int route);

  static native void countIgnoredCollection();

  static native void mark(long lease, int marks);

  static native void takeBack(long lease, int how);

  static native void countFaults(int faults);

  static native void proveLeaked(long lease);
  static native void orphan(long lease, int activity);
  static native void writeOff(long lease);
  static native int observe(long lease, int activity, long progress, int consumed);
  static native void checkHandshake(long lease, int fd);
  static native void describe(long lease, int stack, byte[] threadName);
  static native void sample(int route, long receipt, int stack);
  static native void idleConnection(int route, long cookie);
  static native void lostByLibrary(int route);
  static native int slotsUsed();

  static native long socketCookie(int fd);
  /** An instance field of the class or its parents, made accessible; or null. Reflection would load other classes. */
  static native Field findField(Class<?> type, byte[] name);
  static native int javaVersion();
  static native void collectGarbage();
  static native void finish();
}
