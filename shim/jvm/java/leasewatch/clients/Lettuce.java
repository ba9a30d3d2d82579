package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Methods;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/**
 * The blocking pool of Lettuce 5.3 and later. Only a connection that the pool wraps has a handle; Spring's have none.
 */
final class Lettuce extends ObjectPool {
  /** What the lambda that opens connections has captured. */
  private static final FieldPath[] CAPTURED = {
      new FieldPath("factory.connectionSupplier.arg$2"), new FieldPath("factory.connectionSupplier.arg$1")};
  private static final FieldPath SPRING_CLIENT = new FieldPath("connectionProvider.client");
  private static final FieldPath CLIENT_URI = new FieldPath("redisURI");
  private static final FieldPath HOST = new FieldPath("host");
  private static final FieldPath PORT = new FieldPath("port");
  private static final FieldPath TLS = new FieldPath("ssl");
  private static final FieldPath WRITER = new FieldPath("channelWriter");
  private static final FieldPath INNER_WRITER = new FieldPath("delegate|writer");
  private static final FieldPath SOCKET = new FieldPath("channel.ch|socket");
  private static final FieldPath WRAPS = new FieldPath("val$wrapConnections");
  private static final FieldPath ENTRY = new FieldPath("connectionFacade");

  Lettuce() {
    super("lettuce", ".ConnectionPoolSupport$RedisPooledObjectFactory");
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(poolRecipe(),
        Recipe.helper("core/support/ConnectionWrapping").around("wrapConnection(@Object,*)", new Wrap()),
        Recipe.helper("core/protocol/DefaultEndpoint").around("notifyChannelActive(*)", new Reconnect(ENTRY)));
  }

  @Override
  public Description describe(Release release) {
    return onCommonsPool(new Description("connection", "server"))
        .provesLeak()
        .reclaimable()
        .library("*.lettuce.core.")
        .ownIo("*.FutureSyncInvocationHandler.", "*.lettuce.core.internal.Futures.", "*.lettuce.core.LettuceFutures.",
            "*.lettuce.core.protocol.AsyncCommand.")
        .connectTimeout("SocketOptions' connectTimeout")
        .readTimeout("the RedisURI's timeout")
        .returnLease("close the connection, or call returnObject, on every path")
        .keepConnection("raise maxIdle to maxTotal, or find out why connections are invalidated")
        .under("org.springframework.data.redis.")
        .limit("spring.data.redis.lettuce.pool.max-active (maxTotal), and max-idle with it")
        .leaseTimeout("spring.data.redis.lettuce.pool.max-wait (maxWait)")
        .returnLease("close the RedisConnection or Cursor on every path, or use RedisTemplate.execute");
  }

  @Override
  protected String version(Class<?> factory) {
    return property(factory, "/META-INF/maven/io.lettuce/lettuce-core/pom.properties", "version");
  }

  /** The pool has no address of its own. It is named after the RedisURI or client that its supplier captured. */
  @Override
  protected String routeName(Object manager, Object route) throws Exception {
    Object uri = null;
    for (FieldPath path : CAPTURED) {
      Object captured = path.get(manager);
      if (captured != null && captured.getClass().getName().endsWith(".RedisURI")) uri = captured;
    }
    for (int i = 0; i < CAPTURED.length && uri == null; i++)
      uri = CLIENT_URI.get(SPRING_CLIENT.getOrSelf(CAPTURED[i].get(manager)));
    return Fields.redisRoute(HOST.get(uri), PORT.getInt(uri, 0), TLS.get(uri));
  }

  /** A connection to a cluster has no one socket. */
  @Override
  protected Object socketOf(Object entry) throws Exception {
    Object socket = SOCKET.get(INNER_WRITER.getOrSelf(INNER_WRITER.getOrSelf(WRITER.get(entry))));
    return socket != null ? socket : NO_SOCKET;
  }

  /** It is an event loop that reads and writes, and never the holder. */
  @Override
  protected int activity(Object entry, int ofSocket) {
    return Recorder.UNKNOWN;
  }

  @Override
  protected boolean isReclaimable(Object manager) throws Exception {
    return Boolean.TRUE.equals(WRAPS.get(manager));
  }

  @Override
  protected boolean discard(Object manager, Object entry) throws Exception {
    Methods.call(manager, "invalidateObject", entry);
    return true;
  }

  private static final class Wrap extends LeasewatchHook {
    @Override
    protected Object onEnter(Object none, Object entry) {
      return Lease.on(entry);
    }

    @Override
    protected void onReturn(Object lease, Object none, Object proxy) {
      if (lease != null) ((Lease) lease).watch(proxy);
    }
  }
}
