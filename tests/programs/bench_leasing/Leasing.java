package com.shop;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One lease and its return, on a connection that is open, with no request. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.Throughput)
@OutputTimeUnit(TimeUnit.SECONDS)
public abstract class Leasing {
  private static final int BATCH = 1000;

  interface Pool {
    void leaseAndReturn(int route) throws Exception;
  }

  @Param("httpclient4") public String client;
  /** "detector" or "micrometer". */
  @Param("none") public String peer;
  /** Frames above the client's own. */
  @Param("20") public int depth;
  @Param("1") public int routes;
  @Param("1") public int slots;

  private Pool pool;
  private int framesToAdd;

  abstract Pool open() throws Exception;

  @Setup
  public void setUp() throws Exception {
    framesToAdd = Math.max(depth - new Throwable().getStackTrace().length - 2, 0);
    pool = open();
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void leaseAndReturn() throws Exception {
    descend(framesToAdd);
  }

  private void descend(int frames) throws Exception {
    if (frames > 0) {
      descend(frames - 1);
      return;
    }
    for (int i = 0; i < BATCH; i++) pool.leaseAndReturn(routes == 1 ? 0 : i % routes);
  }
}
