package leasewatch.clients;

import java.lang.reflect.InvocationTargetException;
import leasewatch.pool.Description;
import leasewatch.pool.Methods;

/** A pool of JDBC connections. Types of java.sql are out of the boot loader's reach, and are told by name. */
abstract class JdbcPool extends BlockingPool {
  static final String SPRING_BOOT = "org.springframework.boot.";

  JdbcPool(String name, int defaultLimit) {
    super(name, defaultLimit);
  }

  /** Anything but a String counts as unknown. */
  abstract Object url(Object manager) throws Exception;

  @Override
  protected final String routeName(Object manager, Object route) throws Exception {
    return routeNameOf(url(manager));
  }

  static String routeNameOf(Object url) {
    return url instanceof String && ((String) url).startsWith("jdbc:") ? (String) url : "jdbc";
  }

  /** For discard(), on the driver's own connection: some drivers commit when they are closed. */
  static void rollBack(Object connection) throws ReflectiveOperationException {
    try {
      if (Boolean.FALSE.equals(Methods.call(connection, "getAutoCommit"))) Methods.call(connection, "rollback");
    } catch (InvocationTargetException refused) {
      // A driver may learn only now that the database has ended the session, and its transaction with it.
      if (!Boolean.TRUE.equals(Methods.call(connection, "isClosed"))) throw refused;
    }
  }

  /** What is true of every such pool. */
  static Description jdbc() {
    return new Description("connection", "database")
        .blocksThread()
        .connectTimeout("the driver's connect timeout")
        .readTimeout("the driver's socket timeout")
        .returnLease("close the Connection on every path (try-with-resources)")
        .keepConnection("find the SQLException that makes the pool evict them");
  }
}
