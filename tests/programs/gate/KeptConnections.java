package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;

/** Takes all three of a pool's connections, and ends at once. Its argument says what becomes of them. */
public final class KeptConnections {
  private static final HikariDataSource SOURCE = new HikariDataSource();
  private static final List<Connection> KEPT = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    SOURCE.setJdbcUrl("jdbc:h2:mem:shop");
    SOURCE.setMaximumPoolSize(3);
    for (int i = 0; i < 3; i++) take(args[0]);
    // No shutdown hook runs, as when a test runner kills its fork.
    if (args[0].equals("halt")) Runtime.getRuntime().halt(0);
  }

  private static void take(String fate) throws Exception {
    Connection connection = SOURCE.getConnection(); // site
    if (fate.equals("keep")) KEPT.add(connection);
    if (fate.equals("close")) connection.close();
  }
}
