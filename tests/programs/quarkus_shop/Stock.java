package com.shop;

import jakarta.inject.Inject;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

@Path("/")
public class Stock {
  @Inject DataSource source;

  @GET
  @Path("lost")
  public boolean lost() throws SQLException {
    Connection connection = source.getConnection(); // site
    return connection.createStatement().execute("SELECT 1");
  }

  /** Three handles on one lease, which the transaction's end returns though two are never closed. */
  @GET
  @Path("transaction")
  @Transactional
  public boolean transaction() throws Exception {
    source.getConnection().close();
    source.getConnection().createStatement().execute("SELECT 1");
    System.gc();
    return source.getConnection().createStatement().execute("SELECT pg_sleep(1)");
  }

  @GET
  @Path("collect")
  public boolean collect() {
    System.gc();
    return true;
  }
}
