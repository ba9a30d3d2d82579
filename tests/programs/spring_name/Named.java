package com.shop;

import driver.Stage;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.HttpClients;
import org.springframework.boot.SpringApplication;

/** A Spring Boot application that makes one request. */
public class Named {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    SpringApplication.run(Named.class, "--spring.main.banner-mode=off", "--logging.level.root=off");
    HttpClients.createDefault().execute(new HttpGet(stage.url("status=200")), response -> null);
  }
}
