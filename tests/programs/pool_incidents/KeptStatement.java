package com.shop;

import driver.JdbcPool;
import driver.Pools;
import driver.Stage;
import java.sql.PreparedStatement;

/** Keeps a statement and not its connection, and runs it after the first checkpoint. */
public final class KeptStatement {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    PreparedStatement kept = ((JdbcPool) Pools.open(stage, 3, 1000)).prepare("SELECT 1");
    stage.checkpoint();
    stage.attempt(kept::execute);
    stage.checkpoint();
  }
}
