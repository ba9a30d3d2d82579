package driver;

import java.util.NoSuchElementException;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** A family whose pool is a GenericObjectPool that the application uses itself. */
abstract class OnCommonsPool<T> implements Pool {
  final GenericObjectPool<T> pool;

  /** Old releases have no setter that takes a Duration. */
  @SuppressWarnings("deprecation")
  OnCommonsPool(Stage stage, GenericObjectPool<T> pool, int limit, int waitMs) {
    this.pool = pool;
    pool.setMaxTotal(limit);
    pool.setMaxIdle(stage.number("idle", limit));
    pool.setBlockWhenExhausted(!stage.is("refuse"));
    if (waitMs > 0) pool.setMaxWaitMillis(waitMs);
  }

  @Override
  public int[] stats() {
    return new int[] {pool.getNumActive(), pool.getNumWaiters(), pool.getNumIdle()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof NoSuchElementException;
  }

  @Override
  public void close() {
    pool.close();
  }
}
