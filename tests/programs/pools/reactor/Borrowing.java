package driver;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

final class Borrowing {
  private Borrowing() {}

  /** Blocks for what a pool lends. An interrupt cancels the wait, and what comes after that goes straight back. */
  static <T> T await(Mono<T> loan, Consumer<T> giveBack) throws Exception {
    CompletableFuture<T> lent = new CompletableFuture<>();
    Disposable wait = loan.subscribe(value -> {
      if (!lent.complete(value)) giveBack.accept(value);
    }, lent::completeExceptionally);
    try {
      return lent.get();
    } catch (InterruptedException interrupted) {
      if (!lent.cancel(false)) return lent.join();
      wait.dispose();
      throw interrupted;
    } catch (ExecutionException failed) {
      throw (Exception) failed.getCause();
    }
  }
}
