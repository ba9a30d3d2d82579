package com.shop;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.postgresql.PGConnection;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Long holds that are no incident. Each job keeps one connection until /jobs/finish. */
@RestController
public class Jobs implements InitializingBean {
  private final ExecutorService workers = Executors.newCachedThreadPool();
  private final DataSource source;
  private final JdbcTemplate jdbc;
  private final TransactionTemplate transaction;
  @Value("${shop.migration-seconds:0}") private double migrationSeconds;
  private volatile Connection leadership;
  private volatile boolean finishing;

  Jobs(DataSource source, JdbcTemplate jdbc, TransactionTemplate transaction) {
    this.source = source;
    this.jdbc = jdbc;
    this.transaction = transaction;
  }

  /** As migration tools do, it keeps a lock on one connection, silently, while a second one does the work. */
  @Override
  public void afterPropertiesSet() throws SQLException {
    if (migrationSeconds == 0) return;
    try (Connection lock = source.getConnection()) {
      execute(lock, "SELECT pg_advisory_lock(1)");
      jdbc.execute("ALTER TABLE product ADD COLUMN name text; SELECT pg_sleep(" + migrationSeconds + ")");
      execute(lock, "SELECT pg_advisory_unlock(1)");
    }
  }

  @GetMapping("/jobs/batch")
  void batch() {
    workers.submit(() -> transaction.execute(status -> {
      while (!finishing) jdbc.execute("INSERT INTO audit DEFAULT VALUES; SELECT pg_sleep(0.1)");
      return null;
    }));
  }

  @GetMapping("/jobs/advisory-lock")
  void lead() throws SQLException {
    leadership = source.getConnection();
    execute(leadership, "SELECT pg_advisory_lock(2)");
  }

  @GetMapping("/jobs/listen")
  void listen() throws SQLException {
    Connection connection = source.getConnection();
    execute(connection, "LISTEN orders");
    handOver(connection, () -> connection.unwrap(PGConnection.class).getNotifications(0));
  }

  @GetMapping("/jobs/handed-over")
  void beginAndHandOver() throws SQLException {
    Connection connection = source.getConnection();
    connection.setAutoCommit(false);
    handOver(connection, () -> {
      Thread.sleep(100);
      return execute(connection, "INSERT INTO audit DEFAULT VALUES");
    });
  }

  @GetMapping("/jobs/finish")
  boolean finish() throws Exception {
    finishing = true;
    jdbc.execute("NOTIFY orders");
    if (leadership != null) leadership.close();
    workers.shutdown();
    return workers.awaitTermination(1, TimeUnit.MINUTES);
  }

  private void handOver(Connection connection, Callable<?> step) {
    workers.submit(() -> {
      try (connection) {
        while (!finishing) step.call();
      }
      return null;
    });
  }

  private static boolean execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.execute(sql);
    }
  }
}
