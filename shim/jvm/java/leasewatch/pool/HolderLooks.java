package leasewatch.pool;

import java.lang.annotation.Native;

/** Looks at the threads that hold leases, when the recorder asks for it. It knows no client. */
final class HolderLooks {
  @Native static final int RUNNING = 0;
  @Native static final int OWN_CONNECTION = 1;
  @Native static final int NETWORK = 3;
  @Native static final int LOCK = 4;
  @Native static final int SLEEP = 5;
  @Native static final int GONE = 7;

  private static int lastSlot;

  private HolderLooks() {}

  private static native boolean wantsLook(long lease, boolean last);

  private static native boolean hasRoom();

  private static native void record(long lease, int stack, int doing, long thread, int fd, long cookie, long spentNs);

  /** The bytes that have crossed a socket, by the kernel's count. */
  static native long bytesMoved(int fd, long cookie);

  static void lookAtHolders(boolean last) throws Exception {
    int used = Recorder.slotsUsed();
    for (int i = 1, start = lastSlot; i <= used; i++) {
      int slot = (start + i) % used;
      Lease lease = Lease.inSlot(slot);
      if (lease == null || lease.connection == null || !wantsLook(lease.id, last)) continue;
      if (lookAt(lease)) lastSlot = slot;
    }
  }

  private static boolean isUsing(int activity) {
    return activity == Recorder.READING || activity == Recorder.WRITING;
  }

  /** False if nothing can be told. */
  private static boolean lookAt(Lease lease) throws Exception {
    long began = System.nanoTime();
    SocketProbe socket = lease.connection.socket;
    Thread user = socket == null ? null : socket.user();
    if (user != null && !lease.asynchronous) lease.holder = HolderThread.of(user);
    boolean using = isUsing(lease.activity());
    HolderThread holder = lease.holder;
    if (holder == null && !using) return false;

    Thread thread = holder == null ? null : holder.get();
    Thread.State state = thread == null ? Thread.State.TERMINATED : thread.getState();
    int doing = GONE;
    int stack = 0;
    if (state != Thread.State.TERMINATED) {
      StackTraceElement[] frames = thread.getStackTrace();
      doing = doingIn(frames, state);
      if (hasRoom()) stack = Stacks.store(frames);
    }
    // The holder may have begun or ended a read while its stack was taken.
    if (using && doing != NETWORK && user != null && !isUsing(lease.activity())) using = false;
    if (using || doing == NETWORK && isUsing(lease.activity())) doing = OWN_CONNECTION;
    record
    (lease.id, stack, doing, holder == null ? 0 : holder.id, socket == null ? -1 : socket.fd(),
        socket == null ? 0 : socket.cookie, System.nanoTime() - began);
    return true;
  }

  /**
   * By the JDK's own frames at the top of the stack, since a virtual thread parks for a socket as it does for a lock.
   */
  private static int doingIn(StackTraceElement[] frames, Thread.State state) {
    if (frames.length == 0) return GONE;
    for (StackTraceElement frame : frames) {
      String type = frame.getClassName();
      if (type.equals("java.lang.Shutdown") || type.equals("java.lang.ApplicationShutdownHooks")) return GONE;
    }
    for (StackTraceElement frame : frames) {
      String type = frame.getClassName();
      if (!type.startsWith("java.") && !type.startsWith("jdk.") && !type.startsWith("sun.")) break;
      if (type.equals("java.lang.Thread") && frame.getMethodName().startsWith("sleep")) return SLEEP;
      if (isNetwork(type)) return NETWORK;
    }
    return state == Thread.State.RUNNABLE ? RUNNING : LOCK;
  }

  private static boolean isNetwork(String type) {
    return type.startsWith("sun.nio.ch.") && !type.contains("File") && !type.endsWith("IOUtil")
        || type.startsWith("java.net.") && (type.contains("Socket") || type.contains("Inet"));
  }
}
