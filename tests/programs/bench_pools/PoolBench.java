package com.shop;

import com.alibaba.druid.pool.DruidDataSource;
import com.mchange.v2.c3p0.ComboPooledDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import java.time.Duration;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.openjdk.jmh.annotations.Param;
import redis.clients.jedis.JedisPool;

/** The other blocking pools. The peer "detector" is each pool's own option to take a stack for every lease. */
public class PoolBench extends Leasing {
  private static final String URL = "jdbc:h2:mem:bench";
  /** So long that no lease is ever taken back. */
  private static final int HOUR_S = 3600;

  /** Of Redis. */
  @Param("0") public int port;

  @Override
  Pool open() throws Exception {
    boolean detector = peer.equals("detector");
    switch (client) {
      case "commons-pool2":
        return objects(detector);
      case "jedis":
        return jedis(detector);
      case "lettuce":
        return lettuce(detector);
      case "commons-dbcp":
        return jdbc(dbcp(detector));
      case "tomcat-dbcp":
        return jdbc(tomcatDbcp(detector));
      case "druid":
        return jdbc(druid(detector));
      case "tomcat-jdbc":
        return jdbc(tomcat(detector));
      case "c3p0":
        return jdbc(c3p0(detector));
      case "agroal":
        return jdbc(agroal(detector));
      default:
        throw new IllegalArgumentException(client);
    }
  }

  private static Pool jdbc(DataSource source) {
    return route -> source.getConnection().close();
  }

  private static <T> GenericObjectPool<T> logging(GenericObjectPool<T> pool, boolean detector) {
    AbandonedConfig abandoned = new AbandonedConfig();
    abandoned.setLogAbandoned(true);
    if (detector) pool.setAbandonedConfig(abandoned);
    return pool;
  }

  private static Pool objects(boolean detector) {
    GenericObjectPool<Object> pool = logging(new GenericObjectPool<>(new BasePooledObjectFactory<Object>() {
      @Override
      public Object create() {
        return new Object();
      }

      @Override
      public PooledObject<Object> wrap(Object object) {
        return new DefaultPooledObject<>(object);
      }
    }),
        detector);
    return route -> pool.returnObject(pool.borrowObject());
  }

  private Pool jedis(boolean detector) {
    JedisPool pool = new JedisPool("127.0.0.1", port);
    logging(pool, detector);
    return route -> pool.getResource().close();
  }

  private Pool lettuce(boolean detector) {
    RedisClient redis = RedisClient.create("redis://127.0.0.1:" + port);
    GenericObjectPool<StatefulRedisConnection<String, String>> pool =
        ConnectionPoolSupport.createGenericObjectPool(redis::connect, new GenericObjectPoolConfig<>());
    logging(pool, detector);
    return route -> pool.borrowObject().close();
  }

  private static DataSource dbcp(boolean detector) {
    BasicDataSource source = new BasicDataSource();
    source.setUrl(URL);
    source.setTestOnBorrow(false);
    source.setRemoveAbandonedOnMaintenance(detector);
    source.setLogAbandoned(detector);
    return source;
  }

  private static DataSource tomcatDbcp(boolean detector) {
    org.apache.tomcat.dbcp.dbcp2.BasicDataSource source = new org.apache.tomcat.dbcp.dbcp2.BasicDataSource();
    source.setUrl(URL);
    source.setTestOnBorrow(false);
    source.setRemoveAbandonedOnMaintenance(detector);
    source.setLogAbandoned(detector);
    return source;
  }

  private static DataSource druid(boolean detector) {
    DruidDataSource source = new DruidDataSource();
    source.setUrl(URL);
    source.setTestWhileIdle(false);
    source.setRemoveAbandoned(detector);
    return source;
  }

  private static DataSource tomcat(boolean detector) {
    org.apache.tomcat.jdbc.pool.DataSource source = new org.apache.tomcat.jdbc.pool.DataSource();
    source.setUrl(URL);
    source.setDriverClassName("org.h2.Driver");
    source.setLogAbandoned(detector);
    return source;
  }

  /** Check-ins stay on the caller's thread, or the time would be that of a thread switch. */
  private static DataSource c3p0(boolean detector) {
    ComboPooledDataSource source = new ComboPooledDataSource();
    source.setJdbcUrl(URL);
    source.setForceSynchronousCheckins(true);
    source.setUnreturnedConnectionTimeout(detector ? HOUR_S : 0);
    source.setDebugUnreturnedConnectionStackTraces(detector);
    return source;
  }

  private static DataSource agroal(boolean detector) throws Exception {
    AgroalDataSourceConfigurationSupplier settings = new AgroalDataSourceConfigurationSupplier();
    settings.connectionPoolConfiguration()
        .maxSize(8)
        .leakTimeout(Duration.ofSeconds(detector ? HOUR_S : 0))
        .enhancedLeakReport(detector)
        .connectionFactoryConfiguration()
        .jdbcUrl(URL);
    return AgroalDataSource.from(settings);
  }
}
