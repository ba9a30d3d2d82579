package driver;

import java.util.NoSuchElementException;
import redis.clients.jedis.Jedis;

/** JedisPool is in every release, and deprecated in the latest. */
@SuppressWarnings("deprecation")
final class Family implements Pool {
  private final redis.clients.jedis.JedisPool pool;

  Family(Stage stage, int limit, int waitMs) {
    redis.clients.jedis.JedisPoolConfig config = new redis.clients.jedis.JedisPoolConfig();
    config.setMaxTotal(limit);
    config.setMaxIdle(stage.number("idle", limit));
    if (waitMs > 0) config.setMaxWaitMillis(waitMs);
    pool = new redis.clients.jedis.JedisPool(config, "127.0.0.1", stage.number("port", 0), 300_000);
  }

  /** The server has no replica, so WAIT takes all of its time. */
  @Override
  public Lease take() {
    Jedis jedis = pool.getResource();
    return new Held(millis -> {
      if (millis == 0) jedis.ping();
      if (millis > 0) jedis.waitReplicas(1, millis);
    }, jedis::close);
  }

  @Override
  public int[] stats() {
    return new int[] {pool.getNumActive(), pool.getNumWaiters(), pool.getNumIdle()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown.getCause() instanceof NoSuchElementException;
  }

  @Override
  public void close() {
    pool.close();
  }
}
