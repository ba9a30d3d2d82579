package com.shop;

import driver.Stage;

/** Takes one connection from the DataSource whose class is the option "source". */
public final class OtherClient {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Object source = Class.forName(stage.option("source")).getConstructor().newInstance();
    String urlSetter = stage.option("source").contains("c3p0") ? "setJdbcUrl" : "setUrl";
    source.getClass().getMethod(urlSetter, String.class).invoke(source, "jdbc:h2:mem:");
    ((javax.sql.DataSource) source).getConnection().close();
    stage.checkpoint();
    System.exit(0);
  }
}
