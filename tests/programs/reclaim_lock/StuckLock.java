package com.shop;

import driver.Stage;
import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import org.apache.http.client.HttpClient;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.pool.AbstractConnPool;

/** One lease is lost before a thread sits on the pool's lock, and one while it does. */
public final class StuckLock {
  private static final PoolingHttpClientConnectionManager MANAGER = new PoolingHttpClientConnectionManager();
  private static final HttpClient CLIENT = HttpClients.custom().setConnectionManager(MANAGER).build();
  private static Object kept;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    stage.observe(() -> new int[] {MANAGER.getTotalStats().getLeased(), 0, 0}, thrown -> false);
    CLIENT.execute(new HttpGet(stage.url("size=20000")));
    kept = CLIENT.execute(new HttpGet(stage.url("size=20000")));
    stage.checkpoint();
    Lock lock = (Lock) read(AbstractConnPool.class, "lock", read(MANAGER.getClass(), "pool", MANAGER));
    lock.lock();
    kept = null;
    stage.checkpoint();
    lock.unlock();
    stage.checkpoint();
  }

  private static Object read(Class<?> type, String name, Object owner) throws ReflectiveOperationException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
