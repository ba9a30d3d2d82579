package driver;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.NoSuchElementException;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** The setters that take a number are the only ones in old releases. */
@SuppressWarnings({"deprecation", "try"})
final class Family extends JdbcPool {
  private static final class Source extends BasicDataSource {
    int[] stats() {
      GenericObjectPool<?> pool = getConnectionPool();
      return pool == null ? new int[3] : new int[] {pool.getNumActive(), pool.getNumWaiters(), pool.getNumIdle()};
    }
  }

  private final Source source = new Source();

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    source.setUrl(url);
    source.setMaxTotal(limit);
    source.setMaxIdle(stage.number("idle", limit));
    if (waitMs > 0) source.setMaxWaitMillis(waitMs);
    source.setRemoveAbandonedOnMaintenance(stage.is("expire"));
    source.setRemoveAbandonedTimeout(3);
    if (stage.is("expire")) source.setTimeBetweenEvictionRunsMillis(200);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws SQLException {
    return source.stats();
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown.getCause() instanceof NoSuchElementException;
  }

  @Override
  public void close() throws SQLException {
    source.close();
  }
}
