package leasewatch.pool;

import java.lang.reflect.Method;

/** Calls the library's own code. That takes its locks, so it is not for the hooks of a lease. */
public final class Methods {
  private Methods() {}

  /** Calls the method of this name, of any visibility, that takes these arguments. */
  public static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (!method.getName().equals(name) || !takes(method.getParameterTypes(), arguments)) continue;
        method.setAccessible(true);
        return method.invoke(target, arguments);
      }
    }
    throw new NoSuchMethodException(name);
  }

  private static boolean takes(Class<?>[] types, Object[] arguments) {
    if (types.length != arguments.length) return false;
    for (int i = 0; i < types.length; i++) {
      Object argument = arguments[i];
      boolean fits = types[i].isPrimitive() ? argument instanceof Number || argument instanceof Boolean
                                            : argument == null || types[i].isInstance(argument);
      if (!fits) return false;
    }
    return true;
  }
}
