package driver;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;

final class Family extends JdbcPool {
  final DruidDataSource source = new DruidDataSource();

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    source.setUrl(url);
    source.setMaxActive(limit);
    if (waitMs > 0) source.setMaxWait(waitMs);
    source.setFilters("stat");
    source.setTestWhileIdle(false);
    source.setRemoveAbandoned(stage.is("expire"));
    source.setRemoveAbandonedTimeout(3);
    if (stage.is("expire")) source.setTimeBetweenEvictionRunsMillis(200);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws SQLException {
    return new int[] {source.getActiveCount(), source.getNotEmptyWaitThreadCount(), source.getPoolingCount()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof GetConnectionTimeoutException;
  }

  @Override
  public void close() throws SQLException {
    source.close();
  }
}
