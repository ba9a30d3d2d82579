package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import driver.Stage;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;

/** Three of four connections are lost in mid-transaction. A transaction that will commit has the last. */
public final class LostInserts {
  private static final HikariDataSource SOURCE = new HikariDataSource();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    SOURCE.setJdbcUrl(stage.option("jdbc"));
    SOURCE.setMaximumPoolSize(4);
    SOURCE.setConnectionTimeout(200_000);
    SOURCE.setAutoCommit(false);
    Connection live = insert("live");
    HikariPoolMXBean pool = SOURCE.getHikariPoolMXBean();
    stage.observe(
        ()
            -> new int[] {pool.getActiveConnections(), pool.getThreadsAwaitingConnection(), pool.getIdleConnections()},
        thrown -> thrown instanceof SQLTransientConnectionException);
    for (int i = 0; i < 3; i++) insert("lost");
    stage.spawn(8, () -> commit(insert("waiter")));
    while (pool.getThreadsAwaitingConnection() < 8) Thread.sleep(10);
    stage.checkpoint();
    stage.join();
    commit(live);
    stage.checkpoint();
  }

  private static Connection insert(String who) throws SQLException {
    Connection connection = SOURCE.getConnection(); // site
    try (Statement statement = connection.createStatement()) {
      statement.execute("INSERT INTO orders VALUES ('" + who + "')");
    }
    return connection;
  }

  private static void commit(Connection connection) throws SQLException {
    connection.commit();
    connection.close();
  }
}
