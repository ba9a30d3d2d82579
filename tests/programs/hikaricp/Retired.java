package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import driver.Family;
import driver.Pools;
import driver.Stage;

/** Connections leave the pool without being recycled. */
public final class Retired {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    HikariDataSource source = ((Family) Pools.open(stage, 4, 20_000)).source;
    for (int i = 0; i < 3; i++) source.evictConnection(source.getConnection());
    source.getConnection().close();
    stage.checkpoint();
  }
}
