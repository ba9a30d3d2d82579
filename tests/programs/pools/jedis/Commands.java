package com.shop;

import driver.Stage;

/** The newer API, which borrows for each command. The option "client" names its class. */
public final class Commands {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Class<?> type = Class.forName("redis.clients.jedis." + stage.option("client"));
    int port = stage.number("port", 0);
    Object client = type.getSimpleName().equals("RedisClient")
        ? type.getMethod("create", String.class, int.class).invoke(null, "127.0.0.1", port)
        : type.getConstructor(String.class, int.class).newInstance("127.0.0.1", port);
    for (int i = 0; i < 10; i++) type.getMethod("get", String.class).invoke(client, "cart");
    Object pipeline = type.getMethod("pipelined").invoke(client); // site
    stage.checkpoint();
    ((AutoCloseable) pipeline).close();
  }
}
