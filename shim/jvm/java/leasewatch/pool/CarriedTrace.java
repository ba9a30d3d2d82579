package leasewatch.pool;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Stands where a lease expects the Throwable that captured its stack. */
abstract class CarriedTrace extends Throwable {
  private static final long serialVersionUID = 1;

  private CarriedTrace() {
    super(null, null, false, false);
  }

  /** The same frames, with no reference to their classes. */
  static Throwable byName(Throwable trace) {
    final StackTraceElement[] frames = trace.getStackTrace();
    return new CarriedTrace() {
      private static final long serialVersionUID = 1;

      @Override
      public StackTraceElement[] getStackTrace() {
        return frames;
      }
    };
  }

  /** The frames of one stack and then of another. They are named only when they are asked for. */
  static Throwable joined(final Throwable inner, final Throwable outer) {
    return new CarriedTrace() {
      private static final long serialVersionUID = 1;

      @Override
      public StackTraceElement[] getStackTrace() {
        List<StackTraceElement> frames = new ArrayList<>();
        Collections.addAll(frames, inner.getStackTrace());
        // The inner stack may be so deep that the table would cut the outer one off.
        if (frames.size() > Recorder.MAX_STACK_DEPTH / 2) frames = frames.subList(0, Recorder.MAX_STACK_DEPTH / 2);
        boolean inHook = true;
        for (StackTraceElement frame : outer.getStackTrace()) {
          inHook &= frame.getClassName().startsWith("java.lang.");
          if (!inHook) frames.add(frame);
        }
        return frames.toArray(new StackTraceElement[0]);
      }
    };
  }
}
