package leasewatch.clients;

import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Release;

/**
 * Jedis 2.9 and later: JedisPool, and the pools inside RedisClient, JedisPooled, and the cluster and sentinel clients.
 */
final class Jedis extends ObjectPool {
  /** What knows the address: the factory itself up to 3.5. */
  private static final FieldPath SOCKETS = new FieldPath("jedisSocketFactory|socketFactory");
  private static final FieldPath BUILDER = new FieldPath("connectionBuilder");
  private static final FieldPath ADDRESS = new FieldPath("hostAndPort");
  private static final FieldPath ATOMIC = new FieldPath("value");
  private static final FieldPath HOST = new FieldPath("host");
  private static final FieldPath PORT = new FieldPath("port");
  private static final FieldPath TLS = new FieldPath("ssl");
  private static final FieldPath CONNECTION = new FieldPath("connection|client");
  private static final FieldPath SOCKET = new FieldPath("socket");

  Jedis() {
    super("jedis", ".jedis.JedisFactory", ".jedis.ConnectionFactory");
  }

  @Override
  public Description describe(Release release) {
    return onCommonsPool(new Description("connection", "server"))
        .library("*.clients.jedis.", "redis.clients.")
        .ownIo("*.jedis.Connection.", "*.jedis.Protocol.")
        .connectTimeout("connectionTimeoutMillis")
        .readTimeout("socketTimeoutMillis")
        .returnLease("close the Jedis, Pipeline or Transaction on every path (try-with-resources)")
        .keepConnection("raise maxIdle to maxTotal, or find the JedisConnectionException that breaks them")
        .under("org.springframework.data.redis.")
        .limit("spring.data.redis.jedis.pool.max-active (maxTotal), and max-idle with it")
        .leaseTimeout("spring.data.redis.jedis.pool.max-wait (maxWait)")
        .returnLease("close the RedisConnection or Cursor on every path, or use RedisTemplate.execute");
  }

  @Override
  protected String version(Class<?> factory) {
    return property(factory, "/META-INF/maven/redis.clients/jedis/pom.properties", "version");
  }

  @Override
  protected String routeName(Object manager, Object route) throws Exception {
    Object sockets = SOCKETS.getOrSelf(BUILDER.getOrSelf(FACTORY.get(manager)));
    Object address = ATOMIC.getOrSelf(ADDRESS.getOrSelf(sockets));
    return Fields.redisRoute(HOST.get(address), PORT.getInt(address, 0), TLS.get(sockets));
  }

  @Override
  protected Object socketOf(Object entry) throws Exception {
    return SOCKET.getOrSelf(CONNECTION.getOrSelf(entry));
  }
}
