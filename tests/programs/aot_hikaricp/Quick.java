package com.shop;

import com.zaxxer.hikari.HikariDataSource;

/** Loses three connections, and needs no class that its training run did not. */
public final class Quick {
  private static final HikariDataSource SOURCE = new HikariDataSource();

  public static void main(String[] args) throws Exception {
    SOURCE.setJdbcUrl("jdbc:h2:mem:shop");
    for (int i = 0; i < 3; i++) SOURCE.getConnection();
  }
}
