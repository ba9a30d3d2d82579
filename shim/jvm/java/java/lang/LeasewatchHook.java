package java.lang;

import jdk.internal.vm.annotation.Stable;

/**
 * What woven code calls. It lives in java.lang because every class loader delegates that package, and it lets nothing
 * be thrown into the service.
 */
public abstract class LeasewatchHook {
  @Stable private static final LeasewatchHook[] HOOKS = new LeasewatchHook[256];
  private static int registered;

  /** A plain field, because after a stack overflow there may be no room for a call. */
  public static int faults;

  public final int id;

  @SuppressWarnings("this-escape")
  protected LeasewatchHook() {
    id = registered++;
    HOOKS[id] = this;
  }

  /**
   * Gets the first three object arguments and the first number or boolean. What it returns comes back as the state of
   * the same call: thread-locals would not survive a virtual thread's move.
   */
  protected Object onEnter(Object self, Object a, Object b, Object c, long n) throws Exception {
    return null;
  }

  protected void onReturn(Object state, Object self, Object result) throws Exception {}

  protected void onThrow(Object state, Object self, Object a, Throwable thrown) throws Exception {}

  public static Object enter(int id, Object self, Object a, Object b, Object c, long n) {
    try {
      return HOOKS[id].onEnter(self, a, b, c, n);
    } catch (Throwable fault) {
      faults++;
      return null;
    }
  }

  public static void returned(Object result, int id, Object state, Object self) {
    try {
      HOOKS[id].onReturn(state, self, result);
    } catch (Throwable fault) {
      faults++;
    }
  }

  public static void threw(Throwable thrown, int id, Object state, Object self, Object a) {
    try {
      HOOKS[id].onThrow(state, self, a, thrown);
    } catch (Throwable fault) {
      faults++;
    }
  }
}
