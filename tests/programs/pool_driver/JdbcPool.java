package driver;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** A pool over the database that the option "jdbc" names, or over H2 in memory. */
public abstract class JdbcPool implements Pool {
  final String url;
  /** Whether each use leaves a row that is not committed. */
  private final boolean writes;

  JdbcPool(Stage stage) throws SQLException {
    boolean inMemory = stage.option("jdbc").isEmpty();
    url = inMemory ? "jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;USER=clerk;PASSWORD=hunter2" : stage.option("jdbc");
    writes = stage.is("writes");
    // A driver's first connection is slow, and must not count against the pool's timeout.
    try (Connection connection = DriverManager.getConnection(url)) {
      if (inMemory) execute(connection, "CREATE ALIAS IF NOT EXISTS pg_sleep FOR 'driver.Sleep.seconds'");
    }
  }

  abstract Connection getConnection() throws SQLException;

  @Override
  public Lease take() throws SQLException {
    Connection connection = getConnection();
    return new Lease() {
      @Override
      public void use(int millis) {
        Pools.unchecked(() -> {
          if (writes) connection.setAutoCommit(false);
          return execute(
              connection, writes ? "INSERT INTO orders VALUES (1)" : "SELECT pg_sleep(" + millis / 1e3 + ")");
        });
      }

      @Override
      public void close() {
        Pools.unchecked(() -> {
          try (Connection closing = connection) {
            if (writes && !closing.getAutoCommit()) closing.rollback();
          }
          return null;
        });
      }
    };
  }

  /** A statement whose Connection is dropped. */
  public PreparedStatement prepare(String sql) throws SQLException {
    return getConnection().prepareStatement(sql);
  }

  public static boolean execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.execute(sql);
    }
  }
}
