package leasewatch;

/**
 * The JVM prints a warning when native methods of java.lang are registered, unless the caller is a class of the boot
 * loader. This is that caller, and the one class of the bridge that stays outside java.lang.
 */
final class Registrar {
  private Registrar() {}

  private static native void registerPending();

  static void register() {
    registerPending();
  }
}
