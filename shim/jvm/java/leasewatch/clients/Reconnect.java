package leasewatch.clients;

import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;

/** Around a method that gives an entry a new socket. */
final class Reconnect extends LeasewatchHook {
  private final FieldPath toEntry;

  /** Null if the method is the entry's own. */
  Reconnect(FieldPath toEntry) {
    this.toEntry = toEntry;
  }

  @Override
  protected void onReturn(Object state, Object self, Object result) throws Exception {
    Object entry = toEntry == null ? self : toEntry.get(self);
    Lease lease = Lease.on(entry);
    if (lease != null) {
      lease.rebind();
    } else {
      Lease.entryClosed(entry);
    }
  }
}
