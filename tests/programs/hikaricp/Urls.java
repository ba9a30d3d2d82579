package com.shop;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import driver.Stage;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;

/** Takes one connection from a pool on each of the URLs in "urls". A stand-in driver answers them all from memory. */
public final class Urls {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Connection memory = DriverManager.getConnection("jdbc:h2:mem:");
    DriverManager.registerDriver((Driver) Proxy.newProxyInstance(
        Urls.class.getClassLoader(), new Class<?>[] {Driver.class}, (driver, method, arguments) -> {
          if (method.getName().equals("connect")) return memory;
          return method.getName().equals("toString") ? "stand-in" : (Object) true;
        }));
    int made = 0;
    for (String url : stage.option("urls").split(" ")) {
      HikariConfig config = new HikariConfig();
      config.setJdbcUrl(url);
      config.setPoolName(url.contains("named") ? url : "pool" + made++);
      config.setMaximumPoolSize(1);
      new HikariDataSource(config).getConnection().close();
    }
    stage.checkpoint();
  }
}
