package driver;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.support.ConnectionPoolSupport;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

final class Family extends OnCommonsPool<StatefulRedisConnection<String, String>> {
  private final boolean unwrapped;

  Family(Stage stage, int limit, int waitMs) {
    super(stage, open(stage), limit, waitMs);
    unwrapped = stage.is("unwrapped");
    pool.setTestOnBorrow(true);
  }

  private static GenericObjectPool<StatefulRedisConnection<String, String>> open(Stage stage) {
    // In 5.3 the timer's own thread, which starts at the first reconnect, would keep the JVM alive.
    HashedWheelTimer timer = new HashedWheelTimer(new DefaultThreadFactory("timer", true));
    RedisClient client = RedisClient.create(ClientResources.builder().timer(timer).build(),
        new RedisURI("127.0.0.1", stage.number("port", 0), Duration.ofMinutes(5)));
    // The first connection is slow, and must not count against the pool's timeout.
    client.connect().close();
    return ConnectionPoolSupport.createGenericObjectPool(
        client::connect, new GenericObjectPoolConfig<>(), !stage.is("unwrapped"));
  }

  /** The server has no replica, so WAIT takes all of its time. */
  @Override
  public Lease take() throws Exception {
    StatefulRedisConnection<String, String> connection = pool.borrowObject();
    return new Held(millis
        -> connection.sync().waitForReplication(millis == 0 ? 0 : 1, millis),
        unwrapped ? () -> pool.returnObject(connection) : connection::close);
  }
}
