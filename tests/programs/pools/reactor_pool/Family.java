package driver;

import java.time.Duration;
import java.util.concurrent.TimeoutException;
import reactor.core.publisher.Mono;
import reactor.pool.InstrumentedPool;
import reactor.pool.PoolBuilder;
import reactor.pool.PooledRef;

/** reactor-pool by itself, on objects that have no peer. */
final class Family implements Pool {
  private final InstrumentedPool<Object> pool;
  private final Duration mostWait;

  Family(Stage stage, int limit, int waitMs) {
    pool = PoolBuilder.from(Mono.fromSupplier(Object::new)).sizeBetween(0, limit).buildPool();
    mostWait = Duration.ofMillis(waitMs);
  }

  @Override
  public Lease take() throws Exception {
    PooledRef<Object> reference = Borrowing.await(pool.acquire(mostWait), late -> late.release().subscribe());
    return new Lease() {
      @Override
      public void use(int millis) {}

      @Override
      public void close() {
        reference.release().subscribe();
      }
    };
  }

  @Override
  public int[] stats() {
    InstrumentedPool.PoolMetrics own = pool.metrics();
    return new int[] {own.acquiredSize(), own.pendingAcquireSize(), own.idleSize()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof TimeoutException;
  }

  @Override
  public void close() {
    pool.dispose();
  }
}
