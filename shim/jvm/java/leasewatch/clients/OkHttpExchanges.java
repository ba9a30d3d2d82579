package leasewatch.clients;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;
import leasewatch.pool.Timeouts;
import leasewatch.weave.Recipe;

/** OkHttp's requests and responses. Each is told to the lease on its connection, and to its slot in the dispatcher. */
final class OkHttpExchanges {
  private static final FieldPath CALL = new FieldPath("transmitter|call");
  private static final FieldPath READ_TIMEOUT = new FieldPath("readTimeoutMillis|readTimeout");
  private static final FieldPath CALL_TIMEOUT = new FieldPath("timeout.timeoutNanos");
  private static final FieldPath STATUS = new FieldPath("code");
  private static final FieldPath BUFFER = new FieldPath("source.bufferField|buffer");
  private static final FieldPath FRAMING = new FieldPath("source.source.delegate");
  private static final FieldPath SIZE = new FieldPath("size");
  private static final FieldPath REMAINING = new FieldPath("bytesRemaining|bytesRemainingInChunk");
  private static final Notes<Begun> BY_ENTRY = new Notes<>();

  private OkHttpExchanges() {}

  /** One exchange, from the search for its connection. */
  static final class Begun {
    final Lease lease;
    private final int readTimeoutMs;
    private boolean answered;
    // Neither of these refers to the call, which a look at them would keep from being collected.
    private Reference<Object> buffer;
    private Reference<Object> framing;
    private long lastSeen;

    Begun(Lease lease, Object chain, Object call) throws IllegalAccessException {
      this.lease = lease;
      int read = READ_TIMEOUT.getInt(chain, 0);
      readTimeoutMs = Timeouts.zeroIsUnlimited(read != 0 ? read : CALL_TIMEOUT.getLong(call, 0) / 1_000_000);
    }

    void granted(Object call) throws Exception {
      Object entry = OkHttpCalls.entryOf(call);
      lease.granted(entry, call);
      if (entry instanceof Reference) lease.bind(OkHttpCalls.SOCKET.get(OkHttpCalls.CONNECTION.get(call)));
      BY_ENTRY.put(entry, this);
      lease.sending(readTimeoutMs);
      Lease slot = OkHttpDispatcher.slotOf(call);
      if (slot != null) slot.sending(readTimeoutMs);
    }
  }

  static Recipe recipe(String exchangeClass) {
    return Recipe.helper(exchangeClass)
        .around("responseHeadersEnd(Response)", new Responded())
        .around("openResponseBody(Response)", new BodyOpened())
        .around("noNewExchangesOnConnection()", new ServerCloses())
        .around("trackFailure(IOException)", new Failed());
  }

  static boolean awaitsResponse(Object entry) {
    Begun exchange = BY_ENTRY.get(entry);
    return exchange != null && !exchange.answered;
  }

  /** The kernel's count, unless the caller has since taken some of what had already arrived. */
  static long progressOn(Object entry) throws IllegalAccessException {
    Begun exchange = BY_ENTRY.get(entry);
    Reference<Object> buffer = exchange == null ? null : exchange.buffer;
    Reference<Object> framing = exchange == null ? null : exchange.framing;
    if (buffer == null || framing == null) return -1;
    long seen = SIZE.getLong(buffer.get(), 0) + (REMAINING.getLong(framing.get(), 0) << 16) & Long.MAX_VALUE;
    boolean moved = seen != exchange.lastSeen;
    exchange.lastSeen = seen;
    return moved ? seen : -1;
  }

  private static Begun begun(Object exchange) throws IllegalAccessException {
    return BY_ENTRY.get(OkHttpCalls.entryOf(CALL.get(exchange)));
  }

  private static final class Responded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange, Object response) throws Exception {
      Begun begun = begun(exchange);
      if (begun == null) return null;
      int status = STATUS.getInt(response, 0);
      begun.answered = true;
      begun.lease.responded(status);
      Lease slot = OkHttpDispatcher.slotOf(CALL.get(exchange));
      if (slot != null) slot.responded(status);
      if (status == Streams.SWITCHING_PROTOCOLS) Streams.end(OkHttpCalls.entryOf(CALL.get(exchange)));
      return null;
    }
  }

  private static final class BodyOpened extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object exchange, Object body) throws Exception {
      Begun begun = begun(exchange);
      if (begun == null) return;
      begun.framing = new WeakReference<>(FRAMING.get(body));
      begun.buffer = new WeakReference<>(BUFFER.get(body));
    }
  }

  private static final class ServerCloses extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange) throws Exception {
      Begun begun = begun(exchange);
      if (begun != null) begun.lease.blame(Recorder.SERVER_CLOSE);
      return null;
    }
  }

  private static final class Failed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object exchange, Object thrown) throws Exception {
      Begun begun = begun(exchange);
      if (begun != null) begun.lease.failed((Throwable) thrown);
      Lease slot = OkHttpDispatcher.slotOf(CALL.get(exchange));
      if (slot != null) slot.failed((Throwable) thrown);
      return null;
    }
  }
}
