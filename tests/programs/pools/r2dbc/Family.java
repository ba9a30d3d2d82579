package driver;

import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.pool.PoolMetrics;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.R2dbcTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** r2dbc-pool on PostgreSQL. It does not retry, so that a caller's timeout is one wait. */
final class Family implements Pool {
  private final ConnectionPool pool;

  Family(Stage stage, int limit, int waitMs) {
    ConnectionPoolConfiguration.Builder builder =
        ConnectionPoolConfiguration.builder(ConnectionFactories.get(stage.option("r2dbc")));
    if (waitMs != 0) builder.maxAcquireTime(Duration.ofMillis(waitMs));
    AtomicInteger grantsLeft = new AtomicInteger(stage.number("stallAfter", 0));
    if (grantsLeft.get() != 0)
      builder.postAllocate(granted -> grantsLeft.getAndDecrement() > 0 ? Mono.empty() : Mono.never());
    pool = new ConnectionPool(builder.initialSize(stage.is("cold") ? 0 : limit).maxSize(limit).acquireRetry(0).build());
    // A connection keeps the lease that it was opened for reachable, so only later leases can be proven lost.
    pool.warmup().block();
  }

  @Override
  public Lease take() throws Exception {
    Connection connection = Borrowing.await(pool.create(), late -> Mono.from(late.close()).subscribe());
    return new Lease() {
      @Override
      public void use(int millis) {
        Flux.from(connection.createStatement("SELECT pg_sleep(" + millis / 1000.0 + ")").execute())
            .flatMap(result -> result.map((row, columns) -> ""))
            .blockLast();
      }

      @Override
      public void close() {
        Mono.from(connection.close()).toFuture().join();
      }
    };
  }

  @Override
  public int[] stats() {
    PoolMetrics own = pool.getMetrics().get();
    return new int[] {own.acquiredSize(), own.pendingAcquireSize(), own.idleSize()};
  }

  @Override
  public boolean isWaitTimeout(Throwable thrown) {
    return thrown instanceof R2dbcTimeoutException;
  }

  @Override
  public void close() {
    pool.dispose();
  }
}
