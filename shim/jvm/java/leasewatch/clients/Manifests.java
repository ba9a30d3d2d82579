package leasewatch.clients;

/** Versions of libraries whose jars have no pom.properties. */
final class Manifests {
  private Manifests() {}

  /** Null unless the jar's title starts so: in a merged jar the manifest is the application's. */
  static String version(Class<?> type, String title) {
    Package own = type.getPackage();
    String found = own == null ? null : own.getImplementationTitle();
    return found != null && found.startsWith(title) ? own.getImplementationVersion() : null;
  }
}
