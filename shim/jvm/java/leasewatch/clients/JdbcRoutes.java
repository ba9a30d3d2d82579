package leasewatch.clients;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a database: "jdbc:postgresql://db:5432 (orders)". Every driver has its own places for credentials, so only
 * what is certain to be a driver or a host is taken, and nothing is ever copied whole.
 */
final class JdbcRoutes {
  private static final String HOST = "(?:[\\w.-]+|\\[[0-9a-fA-F:.]+\\])(?::\\d{1,5})?";
  private static final String HOSTS = "(" + HOST + "(?:," + HOST + "){0,15})";
  /** In these, "//" starts a path or a database's name, and no host. */
  private static final String NOT_LOCAL = "(?![\\w:-]*:(?:sqlite|duckdb|file|mem|memory):)";
  /** An "@" further on may mean that what looks like a host is a user's name and the start of a password. */
  private static final Pattern WITH_AUTHORITY =
      Pattern.compile(NOT_LOCAL + "jdbc:[\\w:-]+://(?:[^/?;#@=]*@)?" + HOSTS + "(?:[/?;\\\\][^@]*)?");
  private static final Pattern ORACLE =
      Pattern.compile("jdbc:oracle:[^@?;=]*@(?:(?:tcps?:)?//)?" + HOSTS + "[:/][^@]*");
  private static final Pattern DRIVER = Pattern.compile("jdbc:[\\w-]+(?=:)");
  /** Some frameworks name a pool by its URL. */
  private static final Pattern CHOSEN_NAME = Pattern.compile("[\\w.-]{1,64}");

  private JdbcRoutes() {}

  static String name(String url, String poolName) {
    String route = url == null ? "jdbc" : driverAndHosts(url);
    return poolName != null && CHOSEN_NAME.matcher(poolName).matches() ? route + " (" + poolName + ')' : route;
  }

  private static String driverAndHosts(String url) {
    Matcher driver = DRIVER.matcher(url);
    if (!driver.lookingAt()) return "jdbc";
    Matcher hosts = (driver.group().equals("jdbc:oracle") ? ORACLE : WITH_AUTHORITY).matcher(url);
    return hosts.matches() ? driver.group() + "://" + hosts.group(1) : driver.group();
  }
}
