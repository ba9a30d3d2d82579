package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.FieldPath;
import leasewatch.weave.Recipe;

/**
 * Finds the line that built a query. The pool gives every caller the same Mono, so the stack is kept with a function of
 * the operator that takes the connection: usingWhen, as in DatabaseClient and Spring Data, or the flatMap that starts a
 * transaction. The operator's subscriber has that function too, and lies downstream of the borrower.
 */
final class R2dbcSites {
  private static final FieldPath FUNCTION = new FieldPath("resourceClosure|mapper|asyncComplete");
  /** All that usingWhen's subscriber still has once it runs the closure, which is where Spring Data's query is. */
  private static final FieldPath CLEAN_UP = new FieldPath("asyncComplete");
  private static final FieldPath CAPTURED = new FieldPath("arg$1");
  private static final FieldPath PARENT = new FieldPath("parent");
  private static final FieldPath SOURCE = new FieldPath("source");
  private static final int MOST_OPERATORS = 64;
  private static final int MOST_STACKS = 3;
  private static final int OPERATORS_AROUND_A_TRANSACTION = 4;

  /** Until there is a pool, these operators are of no interest. */
  static boolean inUse;

  private R2dbcSites() {}

  static List<Recipe> recipes() {
    LeasewatchHook assembled = new Assembled();
    LeasewatchHook transaction = new Transaction();
    return Arrays.asList(Recipe.helper("core/publisher/MonoUsingWhen").constructed(assembled),
        Recipe.helper("core/publisher/FluxUsingWhen").constructed(assembled),
        Recipe.helper("/TransactionAspectSupport$ReactiveTransactionSupport")
            .around("invokeWithinTransaction(*)", transaction),
        Recipe.helper("transaction/reactive/TransactionalOperatorImpl")
            .around("execute(*)|transactional(*)", transaction));
  }

  /** A framework may build the inner operators late, so the outer ones' stacks follow on. */
  static CallSite of(Object borrower) throws IllegalAccessException {
    CallSite site = CallSite.UNKNOWN;
    Object operator = borrower;
    for (int i = 0, stacks = 0; i < MOST_OPERATORS && stacks < MOST_STACKS && operator != null; i++) {
      CallSite outer = CallSite.of(FUNCTION.get(operator));
      if (outer != CallSite.UNKNOWN) stacks++;
      site = site.within(outer);
      boolean inFlatMap = operator.getClass().getName().endsWith("$FlatMapManyInner");
      operator = (inFlatMap ? PARENT : ReactorPoolClient.DOWNSTREAM).get(operator);
    }
    return site != CallSite.UNKNOWN || isSchedulersThread() ? site : CallSite.here();
  }

  /** Its stack says little, and the first statement's will say more. */
  private static boolean isSchedulersThread() {
    String type = Thread.currentThread().getClass().getName();
    return type.contains("reactor.") || type.contains(".netty.");
  }

  /** A lambda that captures nothing is one object for all its callers. */
  private static void keep(Object operator) throws IllegalAccessException {
    if (CAPTURED.get(FUNCTION.get(operator)) == null) return;
    CallSite site = CallSite.here();
    site.keepWith(FUNCTION.get(operator));
    if (CAPTURED.get(CLEAN_UP.get(operator)) != null) site.keepWith(CLEAN_UP.get(operator));
  }

  private static final class Assembled extends LeasewatchHook {
    @Override
    protected Object onEnter(Object operator) throws Exception {
      if (inUse) keep(operator);
      return null;
    }
  }

  private static final class Transaction extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object self, Object result) throws Exception {
      Object operator = inUse ? result : null;
      for (int i = 0; i < OPERATORS_AROUND_A_TRANSACTION && FUNCTION.get(operator) == null; i++) {
        operator = SOURCE.get(operator);
      }
      keep(operator);
    }
  }
}
