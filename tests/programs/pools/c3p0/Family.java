package driver;

import com.mchange.v2.c3p0.ComboPooledDataSource;
import com.mchange.v2.resourcepool.TimeoutException;
import java.sql.Connection;
import java.sql.SQLException;

final class Family extends JdbcPool {
  private final ComboPooledDataSource source = new ComboPooledDataSource();

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    source.setJdbcUrl(url);
    source.setMaxPoolSize(limit);
    source.setMinPoolSize(1);
    source.setInitialPoolSize(1);
    source.setCheckoutTimeout(waitMs);
    if (stage.is("expire")) source.setUnreturnedConnectionTimeout(3);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws SQLException {
    return new int[] {source.getNumBusyConnectionsDefaultUser(), source.getNumThreadsAwaitingCheckoutDefaultUser(),
        source.getNumIdleConnectionsDefaultUser()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown.getCause() instanceof TimeoutException;
  }

  @Override
  public void close() throws SQLException {
    source.close();
  }
}
