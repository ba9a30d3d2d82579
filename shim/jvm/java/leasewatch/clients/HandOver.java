package leasewatch.clients;

import leasewatch.pool.CallSite;

/** Around a method that does not block: offers the site of a call to one hook further in, on the same thread. */
abstract class HandOver extends LeasewatchHook {
  private static final ThreadLocal<CallSite> OFFERED = new ThreadLocal<>();

  /** The object that the site was kept with. */
  abstract Object callOf(Object self, Object argument) throws Exception;

  /** With no offer, the library was called directly, and this stack is the site. */
  static CallSite takeOrHere() {
    CallSite site = OFFERED.get();
    OFFERED.set(null);
    return site != null ? site : CallSite.here();
  }

  @Override
  protected Object onEnter(Object self, Object argument) throws Exception {
    OFFERED.set(CallSite.of(callOf(self, argument)));
    return null;
  }

  @Override
  protected void onReturn(Object state, Object self, Object result) {
    OFFERED.set(null);
  }

  @Override
  protected void onThrow(Object state, Object self, Throwable thrown) {
    OFFERED.set(null);
  }
}
