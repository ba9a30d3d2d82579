package java.lang;

import java.lang.reflect.Method;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Stable;

/**
 * What woven code calls. It lives in java.lang because every class loader delegates that package, and it lets nothing
 * be thrown into the service.
 *
 * <p>A hook overrides the one onEnter that takes what it needs: the receiver, which is null in a static method, then up
 * to three object arguments in their order, and last the first number or boolean. What onEnter returns comes back as
 * the state of the same call: thread-locals would not survive a virtual thread's move.
 */
public abstract class LeasewatchHook {
  private static final int PAGE = 256;
  private static final int WITH_NUMBER = 4;
  /** Room for every id that woven code can name. */
  @Stable private static final LeasewatchHook[][] HOOKS = new LeasewatchHook[(Short.MAX_VALUE + 1) / PAGE][];
  private static int registered;

  /** A plain field, because after a stack overflow there may be no room for a call. */
  public static int faults;

  public final int id;
  /** Which onEnter it overrides: its count of objects, the receiver included, plus WITH_NUMBER. 0 for none. */
  @Stable private final int shape = shapeOf(getClass());

  @SuppressWarnings("this-escape")
  protected LeasewatchHook() {
    synchronized (HOOKS) {
      id = registered++;
      if (id % PAGE == 0) HOOKS[id / PAGE] = new LeasewatchHook[PAGE];
      HOOKS[id / PAGE][id % PAGE] = this;
    }
  }

  private static int shapeOf(Class<?> type) {
    if (type == LeasewatchHook.class) return 0;
    for (Method method : type.getDeclaredMethods()) {
      if (!method.getName().equals("onEnter")) continue;
      Class<?>[] taken = method.getParameterTypes();
      return taken[taken.length - 1] == long.class ? taken.length - 1 + WITH_NUMBER : taken.length;
    }
    return shapeOf(type.getSuperclass());
  }

  protected Object onEnter(Object self) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first, Object second) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first, Object second, Object third) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, long number) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first, long number) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first, Object second, long number) throws Exception {
    return null;
  }

  protected Object onEnter(Object self, Object first, Object second, Object third, long number) throws Exception {
    return null;
  }

  /** The result is a Boolean for a method that returns a boolean, and null for one that returns no object. */
  protected void onReturn(Object state, Object self, Object result) throws Exception {}

  protected void onThrow(Object state, Object self, Throwable thrown) throws Exception {}

  /** For a hook that also needs the first object argument. */
  protected void onThrow(Object state, Object self, Object first, Throwable thrown) throws Exception {
    onThrow(state, self, thrown);
  }

  /** Inlined, so that the id is a constant and the call goes straight to its hook. */
  @ForceInline
  public static Object enter(int id, Object self, Object first, Object second, Object third, long number) {
    try {
      LeasewatchHook hook = HOOKS[id / PAGE][id % PAGE];
      switch (hook.shape) {
        case 1:
          return hook.onEnter(self);
        case 2:
          return hook.onEnter(self, first);
        case 3:
          return hook.onEnter(self, first, second);
        case 4:
          return hook.onEnter(self, first, second, third);
        case 1 + WITH_NUMBER:
          return hook.onEnter(self, number);
        case 2 + WITH_NUMBER:
          return hook.onEnter(self, first, number);
        case 3 + WITH_NUMBER:
          return hook.onEnter(self, first, second, number);
        case 4 + WITH_NUMBER:
          return hook.onEnter(self, first, second, third, number);
        default:
          return null;
      }
    } catch (Throwable fault) {
      faults++;
      return null;
    }
  }

  @ForceInline
  public static void returned(Object result, int id, Object state, Object self) {
    try {
      HOOKS[id / PAGE][id % PAGE].onReturn(state, self, result);
    } catch (Throwable fault) {
      faults++;
    }
  }

  public static void threw(Throwable thrown, int id, Object state, Object self, Object first) {
    try {
      HOOKS[id / PAGE][id % PAGE].onThrow(state, self, first, thrown);
    } catch (Throwable fault) {
      faults++;
    }
  }
}
