package com.shop;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import driver.Stage;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;

/** HikariCP over H2 in memory, or over the database that the option "jdbc" names. */
final class Database {
  /** As a service would, the program keeps its pool to the end. */
  private static HikariDataSource source;

  private Database() {}

  static HikariDataSource open(Stage stage, int size, int leaseTimeoutMs) throws Exception {
    HikariConfig config = new HikariConfig();
    boolean inMemory = stage.option("jdbc").isEmpty();
    config.setJdbcUrl(inMemory ? "jdbc:h2:mem:shop;USER=clerk;PASSWORD=hunter2" : stage.option("jdbc"));
    // The first connection is slow, and must not count against the lease timeout.
    DriverManager.getConnection(config.getJdbcUrl()).close();
    config.setPoolName("orders");
    config.setMaximumPoolSize(size);
    config.setConnectionTimeout(leaseTimeoutMs);
    source = new HikariDataSource(config);
    // The oldest releases have no getter for it.
    Field poolField = HikariDataSource.class.getDeclaredField("pool");
    poolField.setAccessible(true);
    HikariPoolMXBean pool = (HikariPoolMXBean) poolField.get(source);
    stage.observe(()
                      -> source.isClosed()
            ? new int[3]
            : new int[] {pool.getActiveConnections(), pool.getThreadsAwaitingConnection(), pool.getIdleConnections()},
        thrown -> thrown instanceof SQLTransientConnectionException);
    try (Connection connection = source.getConnection()) {
      if (inMemory) execute(connection, "CREATE ALIAS pg_sleep FOR 'com.shop.Sleep.seconds'");
    }
    return source;
  }

  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
