package com.shop;

import driver.Stage;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.Statement;
import org.springframework.data.annotation.Id;
import org.springframework.data.r2dbc.core.R2dbcEntityTemplate;
import org.springframework.data.r2dbc.repository.support.R2dbcRepositoryFactory;
import org.springframework.data.repository.reactive.ReactiveCrudRepository;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Four ways to take a connection, each subscribed on a scheduler's thread. All wait for a table that is locked. */
public final class Queries {
  public record Stock(@Id Long id, int count) {}

  public interface Stocks extends ReactiveCrudRepository<Stock, Long> {}

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    ConnectionPool pool =
        new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(stage.option("r2dbc"))).build());
    DatabaseClient database = DatabaseClient.create(pool);
    Stocks stocks = new R2dbcRepositoryFactory(new R2dbcEntityTemplate(pool)).getRepository(Stocks.class);
    TransactionalOperator transactions = TransactionalOperator.create(new R2dbcTransactionManager(pool));

    Mono<?> lock = database.sql("LOCK TABLE stock").then().doOnSuccess(locked -> {
      start(database.sql("SELECT * FROM stock").fetch().first()); // client
      start(stocks.save(new Stock(null, 1))); // repository
      start(pool.create().flatMap(connection -> {
        Statement query = connection.createStatement("SELECT * FROM stock"); // statement
        return Flux.from(query.execute()).flatMap(result -> result.getRowsUpdated()).then();
      }));
    });
    start(transactions.transactional(lock.then(Mono.never()))); // transaction
    stage.checkpoint();
    Runtime.getRuntime().halt(0);
  }

  private static void start(Mono<?> work) {
    work.subscribeOn(Schedulers.parallel()).subscribe();
  }
}
