package driver;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

public final class Pools {
  /** As a service would, the program keeps its pools to the end. */
  private static final List<Pool> KEPT = new ArrayList<>();

  private Pools() {}

  /** A pool of the family under test that has served one lease. The stage's checkpoints then count it. */
  public static Pool open(Stage stage, int limit, int waitMs) throws Exception {
    Pool pool = new Family(stage, stage.number("limit", limit), stage.number("wait", waitMs));
    KEPT.add(pool);
    stage.observe(() -> unchecked(pool::stats), pool::isWaitTimeout);
    pool.call(0);
    return pool;
  }

  /** Waits until the pool itself counts so many leases and waiters. */
  public static void await(Pool pool, int leased, int waiting) throws Exception {
    for (int[] own; (own = pool.stats())[0] != leased || own[1] != waiting;) Thread.sleep(10);
  }

  static <T> T unchecked(Callable<T> task) {
    try {
      return task.call();
    } catch (Exception thrown) {
      throw new IllegalStateException(thrown);
    }
  }
}
