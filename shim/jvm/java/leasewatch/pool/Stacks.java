package leasewatch.pool;

import java.nio.charset.StandardCharsets;

/** Turns a captured stack into names in the table. That costs many times the capture, so it is put off until needed. */
final class Stacks {
  private static final byte[] EMPTY = {};

  private static final class Known {
    final long hash;
    final int stack;

    Known(long hash, int stack) {
      this.hash = hash;
      this.stack = stack;
    }
  }

  /** The same few stacks come again and again, and a hash costs a tenth of storing one. */
  private static final Known[] KNOWN = new Known[512];

  private Stacks() {}

  static byte[] utf8(String text) {
    return text == null ? EMPTY : text.getBytes(StandardCharsets.UTF_8);
  }

  static int here() {
    return store(new Throwable());
  }

  static int store(Throwable trace) {
    return store(trace.getStackTrace());
  }

  /** 0 if the table has no room. */
  static int store(StackTraceElement[] frames) {
    long hash = 0;
    for (StackTraceElement frame : frames) {
      hash = mix(mix(hash, frame.getClassName().hashCode()), frame.getMethodName().hashCode());
      hash = mix(hash, frame.getLineNumber());
    }
    int index = (int) (hash >>> 40) % KNOWN.length;
    Known known = KNOWN[index];
    if (known == null || known.hash != hash) KNOWN[index] = known = new Known(hash, name(frames));
    return known.stack;
  }

  private static long mix(long hash, int word) {
    return Long.rotateLeft(hash ^ word, 29) * 0x9e3779b97f4a7c15L;
  }

  private static int name(StackTraceElement[] frames) {
    int innermost = 0;
    while (innermost < frames.length && isOwn(frames[innermost].getClassName())) innermost++;
    int stack = 0;
    for (int i = Math.min(frames.length, innermost + Recorder.MAX_STACK_DEPTH) - 1; i >= innermost; i--) {
      StackTraceElement frame = frames[i];
      byte[] function = utf8(frame.getClassName() + '.' + frame.getMethodName());
      stack = Recorder.pushFrame(stack, function, utf8(frame.getFileName()), Math.max(frame.getLineNumber(), 0));
      if (stack == 0) break;
    }
    return stack;
  }

  private static boolean isOwn(String className) {
    return className.startsWith("java.lang.leasewatch$") || className.equals("java.lang.LeasewatchHook");
  }
}
