package leasewatch.pool;

import java.lang.annotation.Native;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Looks at the threads that hold leases, when the recorder asks for it. It knows no client. */
final class HolderLooks {
  @Native static final int RUNNING = 0;
  @Native static final int OWN_CONNECTION = 1;
  @Native static final int NETWORK = 3;
  @Native static final int LOCK = 4;
  @Native static final int SLEEP = 5;
  @Native static final int GONE = 7;

  private static final StackTraceElement[] NO_FRAMES = {};
  private static final Map<Lease, Sight> SEEN_EARLY = new ConcurrentHashMap<>();
  private static int lastSlot;

  private static final class Sight {
    private final StackTraceElement[] frames;
    private final int doing;
    private final long thread;
    private final SocketProbe socket;

    Sight(StackTraceElement[] frames, int doing, long thread, SocketProbe socket) {
      this.frames = frames;
      this.doing = doing;
      this.thread = thread;
      this.socket = socket;
    }

    void keep(Lease lease, long beganNs) throws Exception {
      int stack = hasRoom() ? Stacks.store(frames) : 0;
      int fd = socket == null ? -1 : socket.fd();
      HolderLooks.record(
          lease.id, stack, doing, thread, fd, socket == null ? 0 : socket.cookie, System.nanoTime() - beganNs);
    }
  }

  private HolderLooks() {}

  private static native boolean wantsLook(long lease, boolean last);

  private static native boolean hasRoom();

  private static native void record(long lease, int stack, int doing, long thread, int fd, long cookie, long spentNs);

  /** The bytes that have crossed a socket, by the kernel's count. */
  static native long bytesMoved(int fd, long cookie);

  /** For a lease that may have ended by the next tick, which records what is seen here. */
  static void seeNow(Lease lease) throws Exception {
    Sight sight = see(lease);
    if (sight != null) SEEN_EARLY.put(lease, sight);
  }

  static void lookAtHolders(boolean last) throws Exception {
    for (Lease lease : SEEN_EARLY.keySet()) {
      if (wantsLook(lease.id, true) || Lease.inSlot((int) lease.id) != lease) {
        SEEN_EARLY.remove(lease).keep(lease, System.nanoTime());
      }
    }
    int used = Recorder.slotsUsed();
    for (int i = 1, start = lastSlot; i <= used; i++) {
      int slot = (start + i) % used;
      Lease lease = Lease.inSlot(slot);
      if (lease == null || lease.connection == null || !wantsLook(lease.id, last)) continue;
      long began = System.nanoTime();
      Sight sight = Adoption.mayHaveEndedUnseen(lease) ? null : see(lease);
      if (sight == null) continue;
      sight.keep(lease, began);
      lastSlot = slot;
    }
  }

  private static boolean isUsing(int activity) {
    return activity == Recorder.READING || activity == Recorder.WRITING;
  }

  /** Null if nothing can be told. */
  private static Sight see(Lease lease) throws Exception {
    SocketProbe socket = lease.connection.socket;
    Thread user = socket == null ? null : socket.user();
    if (user != null && !lease.asynchronous) lease.holder = HolderThread.of(user);
    boolean using = isUsing(lease.activity());
    HolderThread holder = lease.holder;
    if (holder == null && !using) return null;

    Thread thread = holder == null ? null : holder.get();
    Thread.State state = thread == null ? Thread.State.TERMINATED : thread.getState();
    StackTraceElement[] frames = state == Thread.State.TERMINATED ? NO_FRAMES : thread.getStackTrace();
    int doing = doingIn(frames, state);
    // The holder may have begun or ended a read while its stack was taken.
    if (using && doing != NETWORK && user != null && !isUsing(lease.activity())) using = false;
    if (using || doing == NETWORK && isUsing(lease.activity())) doing = OWN_CONNECTION;
    return new Sight(frames, doing, holder == null ? 0 : holder.id, socket);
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
