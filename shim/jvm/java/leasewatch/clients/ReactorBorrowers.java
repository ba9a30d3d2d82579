package leasewatch.clients;

import leasewatch.clients.ReactorPoolClient.Claim;
import leasewatch.pool.Connects;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Route;
import leasewatch.pool.Submission;
import leasewatch.weave.Recipe;

/** The wait in reactor-pool, and in Reactor Netty's pool of HTTP/2 streams, which is modelled on it. */
final class ReactorBorrowers {
  private static final FieldPath CANCELLED = new FieldPath("value");
  /** Borrowers for which the pool is opening a connection. It goes on with that if they are cancelled. */
  private static final Notes<Route> CONNECTING = new Notes<>();

  private ReactorBorrowers() {}

  static Recipe recipe(String borrowerClass) {
    return Recipe.helper(borrowerClass)
        .around("currentContext()", new Connecting())
        .around("deliver(*)", new Connected())
        .beforeCall("deliver(*)", "onNext(Object)", new Granted())
        .beforeCall("run()", "cancelAcquire(*)", new TimedOut())
        .around("fail(Throwable)", new Failed())
        .around("cancel()", new Cancelled());
  }

  /** Around the pool's method that queues a borrower. */
  static class Acquire extends LeasewatchHook {
    Claim claimOn(Object inner) throws Exception {
      return ReactorPoolClient.claimOn(inner);
    }

    @Override
    protected Object onEnter(Object inner, Object borrower) throws Exception {
      Claim claim = claimOn(inner);
      if (claim != null && claim.isClosed()) {
        Pool.refused(claim.manager(), inner);
      } else {
        submit(claim, inner, borrower);
      }
      if (CANCELLED.getInt(borrower, 0) != 0) giveUp(borrower, false);
      return null;
    }
  }

  private static void submit(Claim claim, Object inner, Object borrower) throws Exception {
    Route route = claim == null ? null : claim.route(inner);
    if (route == null) return;
    int timeoutMs = claim.client.waitTimeout(claim.manager(), borrower);
    if (timeoutMs == Recorder.TIMEOUT_UNLIMITED && ReactorPoolClient.isUnbounded(inner))
      timeoutMs = Recorder.TIMEOUT_UNKNOWN;
    claim.client.siteOf(borrower).submit(route, timeoutMs, borrower);
  }

  private static void giveUp(Object borrower, boolean timedOut) {
    Lease lease = Submission.take(borrower);
    if (lease != null) lease.gaveUp(timedOut);
  }

  /** The pool asks for a borrower's context only to open a connection in it. */
  private static final class Connecting extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower) throws Exception {
      Object inner = ReactorPoolClient.POOL.get(borrower);
      Claim claim = ReactorPoolClient.claimOn(inner);
      Route route = claim == null ? null : claim.route(inner);
      if (route == null) return null;
      CONNECTING.put(borrower, route);
      Connects.began(route);
      return null;
    }
  }

  private static final class Connected extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower) {
      Route route = CONNECTING.take(borrower);
      if (route != null) Connects.succeeded(route);
      return null;
    }
  }

  private static final class Granted extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower, Object reference) throws Exception {
      Object inner = ReactorPoolClient.POOL.get(borrower);
      Claim claim = ReactorPoolClient.claimOn(inner);
      if (claim == null) return null;
      Lease lease = Submission.take(borrower);
      if (lease == null) {
        // It queued before an attach, or its cancellation came too late to stop the grant.
        submit(claim, inner, borrower);
        lease = Submission.take(borrower);
      }
      if (lease != null) claim.client.granted(lease, borrower, reference);
      return null;
    }
  }

  private static final class TimedOut extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower) {
      giveUp(borrower, true);
      return null;
    }
  }

  private static final class Failed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower, Object thrown) throws Exception {
      // A pool of streams waits for its connections in another pool.
      boolean timedOut = thrown.getClass().getName().endsWith(".PoolAcquireTimeoutException");
      Route route = CONNECTING.take(borrower);
      if (route != null && timedOut) {
        Connects.succeeded(route);
      } else if (route != null) {
        Connects.failed(route, (Throwable) thrown);
      }
      giveUp(borrower, timedOut);
      return null;
    }
  }

  /** It acts on return, when the borrower is marked and can no longer be queued. */
  private static final class Cancelled extends LeasewatchHook {
    @Override
    protected Object onEnter(Object borrower) throws Exception {
      return CANCELLED.getInt(borrower, 0) == 0;
    }

    @Override
    protected void onReturn(Object isFirst, Object borrower, Object nothing) throws Exception {
      Lease lease = Submission.take(borrower);
      boolean timedOut = false;
      try {
        Object inner = ReactorPoolClient.POOL.get(borrower);
        Claim claim = ReactorPoolClient.claimOn(inner);
        timedOut = claim != null && claim.client.cancelledByTimeout(claim.manager(), borrower);
        if (lease == null && timedOut && Boolean.TRUE.equals(isFirst)) {
          // A client's own limit goes on running while it tests what the pool has granted.
          submit(claim, inner, borrower);
          lease = Submission.take(borrower);
        }
      } finally {
        if (lease != null) lease.gaveUp(timedOut);
      }
    }
  }
}
