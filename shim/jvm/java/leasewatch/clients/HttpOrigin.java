package leasewatch.clients;

import java.util.Locale;
import java.util.Objects;

/** The key of a route, for an HTTP client that has none of its own. Its text is the route's name. */
final class HttpOrigin {
  private final Object scheme;
  private final Object host;
  private final int port;

  /** A negative port is the scheme's own. */
  HttpOrigin(Object scheme, Object host, int port) {
    this.scheme = scheme;
    this.host = host;
    this.port = port;
  }

  /** "reviews:443" */
  static String authority(Object host, int port) {
    String text = String.valueOf(host).toLowerCase(Locale.ROOT);
    boolean bareIpv6 = text.indexOf(':') >= 0 && text.indexOf('[') < 0 && text.indexOf('@') < 0;
    return (bareIpv6 ? '[' + text + ']' : text) + ':' + port;
  }

  /** "https://reviews:443" */
  @Override
  public String toString() {
    boolean secure = "https".equalsIgnoreCase((String) scheme) || "wss".equalsIgnoreCase((String) scheme);
    return (secure ? "https://" : "http://") + authority(host, port >= 0 ? port : secure ? 443 : 80);
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof HttpOrigin)) return false;
    HttpOrigin route = (HttpOrigin) other;
    return port == route.port && Objects.equals(host, route.host) && Objects.equals(scheme, route.scheme);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(host) * 31 + port;
  }
}
