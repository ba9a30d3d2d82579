package leasewatch.clients;

import java.util.List;
import java.util.Optional;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Pool;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;

/** Hooks that mean the same in all of Apache's clients. */
final class ApacheHooks {
  /** Why a release that happens on this thread, right now, discards its connection. */
  private static final ThreadLocal<Integer> DISCARD_REASON = new ThreadLocal<>();
  /** The lease for which this thread is opening a connection. */
  private static final ThreadLocal<Lease> CONNECTING = new ThreadLocal<>();

  private static final FieldPath METHOD = new FieldPath("method");
  private static final FieldPath HEADER_GROUP = new FieldPath("headergroup");
  private static final FieldPath HEADERS = new FieldPath("headers");
  private static final FieldPath HEADER_NAME = new FieldPath("name");
  static final FieldPath STATUS = new FieldPath("code");

  private ApacheHooks() {}

  static void blame(Lease lease, int reason) {
    if (lease != null) lease.blame(reason);
  }

  static Lease connecting() {
    return CONNECTING.get();
  }

  /** Before a call that takes an entry and whether it can be reused. */
  static final LeasewatchHook RELEASE = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object manager, Object entry, long reusable) {
      Lease lease = Lease.on(entry);
      if (lease == null) {
        Pool.releasedUnknown(manager);
        return null;
      }
      Integer reason = reusable != 0 ? null : DISCARD_REASON.get();
      lease.release(reusable != 0, reason == null ? 0 : reason);
      return null;
    }
  };

  /** Around a method that takes a socket first, and is called while connecting. */
  static final LeasewatchHook BIND = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object self, Object socket) throws Exception {
      Lease lease = CONNECTING.get();
      if (lease != null) lease.bind(socket);
      return null;
    }
  };

  /** Before Socket.connect(), for a client that binds its socket before that has a descriptor. */
  static final LeasewatchHook SOCKET_CONNECT = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object self, long timeout) throws Exception {
      Lease lease = CONNECTING.get();
      if (lease != null) {
        lease.connecting(Timeouts.zeroIsUnlimited(timeout));
        lease.rebind();
      }
      return null;
    }
  };

  static final LeasewatchHook ABORTING = discardsBecause(Recorder.ABORTED);
  static final LeasewatchHook READ_FAILING = discardsBecause(Recorder.IO_ERROR);

  /** After a call that says whether to try again: with a boolean, or with the delay if there is one. */
  static final LeasewatchHook RETRY = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object self, Object delay, long again) {
      if (again != 0 || delay instanceof Optional && ((Optional<?>) delay).isPresent()) Lease.retrying();
      return null;
    }
  };

  /** Around a method whose releases have this reason. The outermost such method wins. */
  private static LeasewatchHook discardsBecause(final Integer reason) {
    return new LeasewatchHook() {
      @Override
      protected Object onEnter(Object self) {
        if (DISCARD_REASON.get() != null) return null;
        DISCARD_REASON.set(reason);
        return reason;
      }

      @Override
      protected void onReturn(Object state, Object self, Object result) {
        if (state != null) DISCARD_REASON.set(null);
      }

      @Override
      protected void onThrow(Object state, Object self, Throwable thrown) {
        onReturn(state, self, null);
      }
    };
  }

  /** Around a step of a lease that can fail. Its onEnter returns the lease, or null. */
  abstract static class Step extends LeasewatchHook {
    @Override
    protected void onThrow(Object lease, Object self, Throwable thrown) {
      if (lease != null) ((Lease) lease).failed(thrown);
    }
  }

  /** Around the method that sends a request and returns the head of its response. */
  abstract static class Exchange extends Step {
    static Lease begin(Lease lease, Object request) throws Exception {
      if (lease == null) return null;
      if (lease.isEstablishing() && !"CONNECT".equals(METHOD.get(request))) lease.connected();
      lease.sending();
      return lease;
    }

    @Override
    protected void onReturn(Object lease, Object self, Object response) throws Exception {
      if (lease == null) return;
      ((Lease) lease).responded(STATUS.getInt(response, 0));
      if (((Lease) lease).wantsMarks()) ((Lease) lease).mark(marksOf(response));
    }

    /** Where an entity keeps these differs by release. */
    private static int marksOf(Object response) throws IllegalAccessException {
      List<?> headers = (List<?>) HEADERS.get(HEADER_GROUP.getOrSelf(response));
      if (headers == null) return 0;
      int marks = Recorder.EXAMINED | (Thread.currentThread().isInterrupted() ? Recorder.INTERRUPTED : 0);
      for (int i = 0; i < headers.size(); i++) {
        String name = (String) HEADER_NAME.get(headers.get(i));
        if ("Content-Encoding".equalsIgnoreCase(name)) marks |= Recorder.COMPRESSED;
        if ("Transfer-Encoding".equalsIgnoreCase(name)) marks |= Recorder.CHUNKED;
      }
      return marks;
    }
  }

  /** Around the method that opens a connection. */
  abstract static class Connect extends Step {
    static Lease begin(Lease lease, int timeoutMs) throws Exception {
      if (lease == null) return null;
      lease.connecting(timeoutMs);
      if (ApacheClient.hasIdleForOneUser(lease.manager(), lease.routeKey())) lease.passedOverIdle();
      CONNECTING.set(lease);
      return lease;
    }

    /** Whether more is to come, such as a tunnel and its handshake. */
    boolean goesOn(Lease lease) throws Exception {
      return ApacheRoutes.isTunnelled(lease.routeKey());
    }

    @Override
    protected void onReturn(Object lease, Object self, Object result) throws Exception {
      CONNECTING.set(null);
      if (lease != null && !goesOn((Lease) lease)) ((Lease) lease).connected();
    }

    @Override
    protected void onThrow(Object lease, Object self, Throwable thrown) {
      CONNECTING.set(null);
      super.onThrow(lease, self, thrown);
    }
  }
}
