package com.shop;

import driver.Stage;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Threads put their connections in a list and end. With "used", another thread goes on working with them. */
public final class Kept {
  private static final List<Connection> KEPT = new CopyOnWriteArrayList<>();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Tally.open(stage, stage.number("limit", 5));
    stage.spawn(stage.number("kept", 2), () -> KEPT.add(Tally.source.getConnection())); // site
    stage.join();
    if (stage.is("used")) {
      stage.repeat(1, 50, () -> {
        for (Connection connection : KEPT) Tally.execute(connection, "SELECT n FROM tally");
      });
    }
    stage.checkpoint();
    stage.join();
    if (!stage.is("forget")) {
      for (Connection connection : KEPT) connection.close();
    }
  }
}
