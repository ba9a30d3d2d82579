package com.shop;

import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Goes round RedisTemplate, which would have closed the connection. */
@RestController
public class Carts {
  private final RedisConnectionFactory redis;

  Carts(RedisConnectionFactory redis) {
    this.redis = redis;
  }

  @GetMapping("/carts")
  long count() {
    return redis.getConnection().serverCommands().dbSize(); // site carts
  }

  @GetMapping("/mended/carts")
  long mendedCount() {
    try (RedisConnection connection = redis.getConnection()) {
      return connection.serverCommands().dbSize();
    }
  }

  /** A blocking command takes a pooled connection with Lettuce too, which shares one for the rest. */
  @GetMapping("/carts/next")
  boolean next() {
    try (RedisConnection connection = redis.getConnection()) {
      connection.listCommands().lPush(new byte[] {1}, new byte[] {1});
      return connection.listCommands().bLPop(1, new byte[] {1}).isEmpty();
    }
  }
}
