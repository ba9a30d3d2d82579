package leasewatch.clients;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.util.jar.Attributes;
import java.util.jar.Manifest;

/** Tomcat's pools give their version only in their jar's manifest. */
final class TomcatVersion {
  private TomcatVersion() {}

  /** Null if the class has been moved into another's jar. */
  static String of(Class<?> type) {
    String path = type.getName().replace('.', '/') + ".class";
    URL found = type.getResource('/' + path);
    if (found == null) return null;
    try {
      URLConnection manifest =
          URI.create(found.toString().replace(path, "META-INF/MANIFEST.MF")).toURL().openConnection();
      manifest.setUseCaches(false);
      try (InputStream in = manifest.getInputStream()) {
        Attributes said = new Manifest(in).getMainAttributes();
        if ("Apache Tomcat".equals(said.getValue("Implementation-Title")))
          return said.getValue("Implementation-Version");
        return "org.apache.tomcat.jdbc".equals(said.getValue("Bundle-SymbolicName")) ? said.getValue("Bundle-Version")
                                                                                       : null;
      }
    } catch (IOException | RuntimeException unreadable) {
      return null;
    }
  }
}
