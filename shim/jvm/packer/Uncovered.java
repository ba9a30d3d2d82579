import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import leasewatch.weave.Recipe;

/**
 * Pools that no adapter covers. A service that loads one is listed as unseen, so that silence is not read as health.
 * An entry drops out by itself once an adapter has its name, or hooks its class as a pool.
 */
final class Uncovered {
  /** A name, and the end of the name of a class that loads when such a pool is made. */
  private static final String[][] POOLS = {
      {"async-http-client", "asynchttpclient/netty/channel/DefaultChannelPool"},
      {"bonecp", "/bonecp/ConnectionPartition"},
      {"commons-dbcp 1", "commons/dbcp/PoolableConnectionFactory"},
      {"commons-httpclient 3", "commons/httpclient/MultiThreadedHttpConnectionManager"},
      {"commons-dbcp (SharedPoolDataSource)", "/dbcp2/datasources/KeyedCPDSConnectionFactory"},
      {"httpclient (ThreadSafeClientConnManager)", "/impl/conn/tsccm/ThreadSafeClientConnManager"},
      {"httpclient5-async (HTTP/2 only)", "/impl/async/InternalH2ConnPool"},
      {"ironjacamar", "/connectionmanager/pool/mcp/ManagedConnectionPoolFactory"},
      {"lettuce (asynchronous pool)", "lettuce/core/support/BoundedAsyncPool"},
      {"mongodb", "mongodb/internal/connection/DefaultConnectionPool"},
      {"mybatis", "ibatis/datasource/pooled/PooledConnection"},
      {"okhttp 2", "squareup/okhttp/ConnectionPool"},
      {"okhttp 3.13 or older", "okhttp3/internal/connection/StreamAllocation"},
      {"oracle-ucp", "oracle/ucp/common/UniversalConnectionPoolImpl"},
      {"reactor-netty (HTTP/3)", "http/client/Http3Pool"},
      {"redisson", "redisson/connection/pool/ConnectionPool"},
      {"vert.x", "vertx/core/http/impl/pool/Pool"},
      {"vert.x", "vertx/core/internal/pool/SimpleConnectionPool"},
      {"vert.x", "vertx/core/net/impl/pool/SimpleConnectionPool"},
      {"vibur", "vibur/dbcp/ViburDBCPDataSource"},
  };

  private Uncovered() {}

  /** The name of each that is left, by its class. */
  static Map<String, String> besides(List<Adapter> adapters) {
    Map<String, String> left = new TreeMap<>();
    for (String[] pool : POOLS) {
      if (adapters.stream().noneMatch(adapter -> covers(adapter, pool[0], pool[1]))) left.put(pool[1], pool[0]);
    }
    return left;
  }

  private static boolean covers(Adapter adapter, String name, String suffix) {
    for (Recipe recipe : adapter.recipes) {
      if (recipe.client != null && (recipe.suffix.endsWith(suffix) || suffix.endsWith(recipe.suffix))) return true;
    }
    return adapter.client != null && adapter.client.name.equals(name);
  }
}
