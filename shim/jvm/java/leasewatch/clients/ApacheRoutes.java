package leasewatch.clients;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.FieldPath;

/** Names the HttpRoute of any Apache client: "https://reviews:443 via http://proxy:3128 from 10.0.0.2". */
final class ApacheRoutes {
  private static final FieldPath TARGET = new FieldPath("targetHost");
  private static final FieldPath PROXIES = new FieldPath("proxyChain");
  private static final FieldPath LOCAL_ADDRESS = new FieldPath("localAddress");
  private static final FieldPath UNIX_SOCKET = new FieldPath("unixDomainSocket");
  private static final FieldPath TUNNELLED = new FieldPath("tunnelled");
  private static final FieldPath SCHEME = new FieldPath("schemeName");
  private static final FieldPath HOST = new FieldPath("host");
  private static final FieldPath HOST_NAME = new FieldPath("hostname|name");
  private static final FieldPath PORT = new FieldPath("port");

  private ApacheRoutes() {}

  static String name(Object route) throws IllegalAccessException {
    StringBuilder name = new StringBuilder();
    appendHost(name, TARGET.get(route));
    for (Object proxy : proxies(route)) appendHost(name.append(" via "), proxy);
    InetAddress local = (InetAddress) LOCAL_ADDRESS.get(route);
    if (local != null) name.append(" from ").append(local.getHostAddress());
    Object unixSocket = UNIX_SOCKET.get(route);
    if (unixSocket != null) name.append(" via unix:").append(unixSocket);
    return name.toString();
  }

  static boolean isTunnelled(Object route) throws IllegalAccessException {
    Object type = TUNNELLED.get(route);
    return type != null && ((Enum<?>) type).name().equals("TUNNELLED");
  }

  private static List<?> proxies(Object route) throws IllegalAccessException {
    Object chain = PROXIES.get(route);
    if (chain instanceof Object[]) return Arrays.asList((Object[]) chain);
    return chain == null ? Collections.emptyList() : (List<?>) chain;
  }

  private static void appendHost(StringBuilder name, Object httpHost) throws IllegalAccessException {
    String scheme = (String) SCHEME.get(httpHost);
    Object endpoint = HOST.getOrSelf(httpHost);
    int port = PORT.getInt(endpoint, -1);
    if (port < 0) port = "https".equals(scheme) ? 443 : 80;
    name.append(scheme).append("://").append(bracketed((String) HOST_NAME.get(endpoint))).append(':').append(port);
  }

  private static String bracketed(String host) {
    return host.indexOf(':') != host.lastIndexOf(':') && host.matches("[0-9a-fA-F:.]+(%\\w+)?") ? '[' + host + ']'
                                                                                                : host;
  }
}
