package java.lang;

import java.lang.reflect.Field;
import jdk.internal.misc.Unsafe;

/** Reads a field at its offset, as reflection does after its checks. Only a class of java.base may. */
public final class LeasewatchFields {
  private LeasewatchFields() {}

  /** Older ones name these methods differently, and newer ones may store an object's fields in place of a pointer. */
  public static boolean worksOn(int javaVersion) {
    return javaVersion >= 12 && javaVersion <= 27;
  }

  public static long offsetOf(Field field) {
    return Unsafe.getUnsafe().objectFieldOffset(field);
  }

  public static Object objectAt(Object owner, long offset) {
    return Unsafe.getUnsafe().getReferenceVolatile(owner, offset);
  }

  public static int intAt(Object owner, long offset) {
    return Unsafe.getUnsafe().getIntVolatile(owner, offset);
  }

  public static long longAt(Object owner, long offset) {
    return Unsafe.getUnsafe().getLongVolatile(owner, offset);
  }
}
