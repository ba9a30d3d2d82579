package driver;

import io.agroal.api.AgroalDataSource;
import io.agroal.api.AgroalDataSourceMetrics;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

final class Family extends JdbcPool {
  private final AgroalDataSource source;

  Family(Stage stage, int limit, int waitMs) throws Exception {
    super(stage);
    AgroalDataSourceConfigurationSupplier settings = new AgroalDataSourceConfigurationSupplier().metricsEnabled(true);
    settings.connectionPoolConfiguration()
        .maxSize(limit)
        .acquisitionTimeout(Duration.ofMillis(waitMs))
        .exceptionSorter(thrown -> thrown.getSQLState().matches("(08|57P).*"))
        .connectionFactoryConfiguration()
        .jdbcUrl(url);
    source = AgroalDataSource.from(settings);
  }

  @Override
  Connection getConnection() throws SQLException {
    return source.getConnection();
  }

  @Override
  public int[] stats() throws SQLException {
    AgroalDataSourceMetrics own = source.getMetrics();
    return new int[] {(int) own.activeCount(), (int) own.awaitingCount(), (int) own.availableCount()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return String.valueOf(thrown.getMessage()).contains("cquisition timeout");
  }

  @Override
  public void close() throws SQLException {
    source.close();
  }
}
