package driver;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;

public final class Family extends JdbcPool {
  public final HikariDataSource source;

  Family(Stage stage, int limit, int waitMs) throws SQLException {
    super(stage);
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    config.setPoolName("orders");
    config.setMaximumPoolSize(limit);
    if (waitMs > 0) config.setConnectionTimeout(waitMs);
    source = new HikariDataSource(config);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws ReflectiveOperationException {
    if (source.isClosed()) return new int[3];
    // The oldest releases have no getter for it.
    Field field = HikariDataSource.class.getDeclaredField("pool");
    field.setAccessible(true);
    HikariPoolMXBean pool = (HikariPoolMXBean) field.get(source);
    return new int[] {pool.getActiveConnections(), pool.getThreadsAwaitingConnection(), pool.getIdleConnections()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof SQLTransientConnectionException;
  }

  @Override
  public void close() {
    source.close();
  }
}
