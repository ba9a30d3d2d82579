package leasewatch.clients;

import java.util.concurrent.TimeUnit;
import leasewatch.pool.Description;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Recorder;
import leasewatch.pool.Release;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** What the classic and the asynchronous side of HttpClient 5 share. */
final class Version5 {
  static final FieldPath ENTRY = new FieldPath("poolEntryRef.value");
  static final FieldPath CONNECTION = new FieldPath("connRef.value");
  private static final FieldPath RUNTIME_ENDPOINT = new FieldPath("endpointRef.value");
  private static final FieldPath CLOSED = new FieldPath("closed.value");
  private static final FieldPath DURATION = new FieldPath("duration");
  private static final FieldPath UNIT = new FieldPath("timeUnit");

  /** From 5.4 a closed manager takes an endpoint back and does not tell its pool. */
  private static final LeasewatchHook LATE_RELEASE = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager, Object endpoint) throws Exception {
      return ENTRY.get(endpoint);
    }

    @Override
    protected void onReturn(Object entry, Object manager, Object result) throws Exception {
      if (CLOSED.getInt(manager, 0) != 0) Lease.entryClosed(entry);
    }

    /** It has detached the entry, and failed before it told the pool. */
    @Override
    protected void onThrow(Object entry, Object manager, Throwable thrown) {
      Lease lease = Lease.on(entry);
      if (lease != null) lease.mark(Recorder.CLOSE_FAILED);
    }
  };

  /** Only the manager's own call has the timeout that is in effect. */
  private static final LeasewatchHook CONNECT_TIMEOUT = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager, Object timeout) throws Exception {
      Lease lease = ApacheHooks.connecting();
      if (lease != null) lease.connecting(millis(timeout));
      return null;
    }
  };

  private Version5() {}

  static Recipe manager(ApacheClient client, String suffix, LeasewatchHook connect, LeasewatchHook release) {
    return Recipe.pool(client.name, suffix)
        .constructed(CommonHooks.poolCreated(client))
        .around("lease(String,@HttpRoute,*,Timeout,*)", CommonHooks.REFUSED)
        .around("connect(*,HttpContext,*)", connect)
        .beforeCall("connect(*)", "connect(*,@Timeout,*)|connect(*,@TimeValue,*)", CONNECT_TIMEOUT)
        .around("release(*,Object,TimeValue)", LATE_RELEASE)
        .beforeCall("release(*,Object,TimeValue)", "release(PoolEntry,boolean)", release)
        .around("close(CloseMode)", CommonHooks.POOL_CLOSING);
  }

  static Description describe(Release release) {
    Description description =
        ApacheClient.apache()
            .routeLimit("setMaxConnPerRoute or setDefaultMaxPerRoute")
            .poolLimit("setMaxConnTotal or setMaxTotal")
            .readTimeout("RequestConfig's responseTimeout")
            .outlivePeer("evictIdleConnections, or validate sooner with setValidateAfterInactivity")
            .libraryFix("upgrade HttpCore to 5.4.3 or later, which mends the race between a grant and a timeout");
    if (release.isBefore(5, 2)) return description;
    return description.connectTimeout("ConnectionConfig's connectTimeout")
        .outlivePeer("evictIdleConnections, or validate sooner with ConnectionConfig's validateAfterInactivity");
  }

  static Lease leaseOf(Object endpoint) throws Exception {
    return Lease.on(ENTRY.get(endpoint));
  }

  static Lease leaseOfRuntime(Object runtime) throws Exception {
    return leaseOf(RUNTIME_ENDPOINT.get(runtime));
  }

  /** Null and zero are unlimited. */
  static int millis(Object timeValue) throws IllegalAccessException {
    return millis(timeValue, Recorder.TIMEOUT_UNLIMITED);
  }

  static int millis(Object timeValue, int ifZero) throws IllegalAccessException {
    long duration = DURATION.getLong(timeValue, 0);
    return duration == 0 ? ifZero : Timeouts.zeroIsUnlimited(duration, (TimeUnit) UNIT.get(timeValue));
  }
}
