package driver;

import java.sql.Connection;
import java.sql.SQLException;
import org.apache.tomcat.jdbc.pool.DataSource;
import org.apache.tomcat.jdbc.pool.PoolExhaustedException;

final class Family extends JdbcPool {
  final DataSource source = new DataSource();

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    source.setUrl(url);
    source.setDriverClassName("org.postgresql.Driver");
    source.setMaxActive(limit);
    source.setMaxIdle(limit);
    source.setMinIdle(1);
    source.setInitialSize(1);
    if (waitMs > 0) source.setMaxWait(waitMs);
    // Without a test, it hands out broken connections for ever.
    source.setTestOnBorrow(true);
    source.setValidationInterval(0);
    source.setRemoveAbandoned(stage.is("expire"));
    source.setRemoveAbandonedTimeout(3);
    source.setTimeBetweenEvictionRunsMillis(1000);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws SQLException {
    return new int[] {source.getActive(), source.getWaitCount(), source.getIdle()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof PoolExhaustedException;
  }

  @Override
  public void close() throws SQLException {
    source.close();
  }
}
