package leasewatch.clients;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Pool;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/** reactor-pool 0.2.12 and later: its hooks for every client, and the pools that an application makes itself. */
final class ReactorPool extends ReactorPoolClient {
  private static final FieldPath EVICTION_RULE = new FieldPath("poolConfig.evictionPredicate");

  ReactorPool() {
    super("reactor-pool");
  }

  @Override
  public List<Recipe> recipes() {
    return Arrays.asList(Recipe.pool(name, "reactor/pool/SimpleDequePool")
                             .constructed(CommonHooks.poolCreated(this))
                             .around("doAcquire(*)", new Acquire())
                             .around("maybeRecycleAndDrain(*)", new Recycle())
                             // Only the subscription to disposeLater() swaps the pool's queues.
                             .beforeCall(null, "getAndSet(Object,Object)", new Dispose()),
        Recipe.helper("reactor/pool/AbstractPool").around("destroyPoolable(*)", new Destroy()),
        ReactorBorrowers.recipe("reactor/pool/AbstractPool$Borrower"));
  }

  @Override
  public Description describe(Release release) {
    return new Description("pooled object", "peer")
        .connectsInBackground()
        .library("reactor.")
        .limit("the upper bound in PoolBuilder.sizeBetween")
        .leaseTimeout("the Duration given to acquire")
        .returnLease("use withPoolable, or subscribe to release() on every path, cancellation included")
        .outlivePeer("PoolBuilder.evictionIdle");
  }

  @Override
  protected String version(Class<?> inner) {
    return Manifests.version(inner, "reactor-pool");
  }

  @Override
  protected boolean owns(Object inner) throws Exception {
    return claimOn(inner) == null && !inner.getClass().getName().contains(".netty.internal.shaded.")
        && !EVICTION_RULE.get(inner).getClass().getName().contains("r2dbc.pool.");
  }

  /** Null if the pool is another client's, which has yet to claim it. */
  private Claim claimOwn(Object inner) throws Exception {
    Claim claim = claimOn(inner);
    Pool pool = claim == null ? Pool.of(this, inner) : null;
    return pool == null ? claim : claim(inner, pool, name);
  }

  @Override
  Collection<Object> claimAll(Object inner) throws Exception {
    claimOwn(inner);
    return Collections.singleton(inner);
  }

  @Override
  CallSite siteOf(Object borrower) {
    return CallSite.here();
  }

  @Override
  protected int poolLimit(Object inner) throws Exception {
    return routeLimit(inner, inner);
  }

  @Override
  protected boolean isDefaultLimit(int routeLimit, int poolLimit) {
    return false;
  }

  @Override
  protected Object socketOf(Object entry) {
    return entry;
  }

  private final class Acquire extends ReactorBorrowers.Acquire {
    @Override
    Claim claimOn(Object inner) throws Exception {
      return claimOwn(inner);
    }
  }

  private static final class Recycle extends LeasewatchHook {
    @Override
    protected Object onEnter(Object inner, Object reference) throws Exception {
      Claim claim = claimOn(inner);
      if (claim != null) claim.client.returned(POOLABLE.get(reference));
      return null;
    }
  }

  private static final class Dispose extends LeasewatchHook {
    @Override
    protected Object onEnter(Object inner) throws Exception {
      Claim claim = claimOn(inner);
      if (claim != null) claim.client.disposing(claim.manager());
      return null;
    }
  }

  private static final class Destroy extends LeasewatchHook {
    @Override
    protected Object onEnter(Object inner, Object reference) throws Exception {
      Claim claim = claimOn(inner);
      if (claim != null) claim.client.discarding(POOLABLE.get(reference));
      return null;
    }
  }
}
