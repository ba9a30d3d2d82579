package jdk.internal.misc;

import java.lang.reflect.Field;

/** What the bridge calls of the JDK's class, which javac hides. Only compiled against. */
public abstract class Unsafe {
  public static native Unsafe getUnsafe();
  public abstract long objectFieldOffset(Field field);
  public abstract Object getReferenceVolatile(Object owner, long offset);
  public abstract int getIntVolatile(Object owner, long offset);
  public abstract long getLongVolatile(Object owner, long offset);
}
