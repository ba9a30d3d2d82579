package com.shop;

import driver.Lease;
import driver.Pool;
import driver.Pools;
import driver.Stage;

/** Three calls fail, and the exception skips the close. Three more callers then try: twice, with "again". */
public final class ErrorBody {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Pool pool = Pools.open(stage, 3, 1000);
    for (int i = 0; i < 19; i++) query(stage, pool, false);
    for (int i = 0; i < 3; i++) stage.attempt(() -> query(stage, pool, true));
    for (int round = 0; round < (stage.is("again") ? 2 : 1); round++) {
      stage.spawn(3, () -> query(stage, pool, false));
      stage.join();
      stage.checkpoint();
    }
    if (stage.is("close")) pool.close();
  }

  private static void query(Stage stage, Pool pool, boolean fails) throws Exception {
    Lease lease = pool.take(); // site
    try {
      lease.use(0);
      if (fails) throw new IllegalArgumentException("no such order");
    } finally {
      if (!fails || stage.fixed) lease.close();
    }
  }
}
