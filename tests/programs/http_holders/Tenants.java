package com.shop;

import driver.Config;
import driver.Family;
import driver.Http;
import driver.Stage;
import java.util.ArrayList;
import java.util.List;

/** A client for each tenant is checked once at start-up, kept, and closed when the service stops. */
public final class Tenants {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    List<Http> tenants = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      tenants.add(Family.open(new Config(), stage));
      tenants.get(i).get(stage.url("")).consume();
    }
    stage.checkpoint();
    for (Http tenant : tenants) tenant.close();
  }
}
