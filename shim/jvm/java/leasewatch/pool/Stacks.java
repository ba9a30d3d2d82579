package leasewatch.pool;

import java.nio.charset.StandardCharsets;

/** Turns a captured stack into names in the table. That costs many times the capture, so it is put off until needed. */
final class Stacks {
  private static final byte[] EMPTY = {};

  private Stacks() {}

  static byte[] utf8(String text) {
    return text == null ? EMPTY : text.getBytes(StandardCharsets.UTF_8);
  }

  static int here() {
    return store(new Throwable());
  }

  /** 0 if the table has no room. */
  static int store(Throwable trace) {
    StackTraceElement[] frames = trace.getStackTrace();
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
    return className.startsWith("leasewatch.") || className.equals("java.lang.LeasewatchHook");
  }
}
