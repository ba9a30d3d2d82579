package leasewatch.clients;

import java.lang.ref.WeakReference;
import java.nio.Buffer;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;

/** Whether anybody takes the body of a java.net.http response. Only the JDK's own stream and publisher can tell. */
final class JdkHttpBodies {
  private static final FieldPath WRAPPED = new FieldPath("upstream|downstreamSubscriber");
  private static final FieldPath ARRIVED = new FieldPath("buffers.count");
  private static final FieldPath CURRENT = new FieldPath("currentBuffer");
  private static final FieldPath PUBLISHED_TO = new FieldPath("subscriberRef");
  private static final FieldPath VALUE = new FieldPath("value");
  private static final int MOST_WRAPPERS = 4;
  private static final WeakReference<Object> UNANSWERED = new WeakReference<>(null);
  /** By entry: the subscriber of the body of its latest response. */
  private static final Notes<WeakReference<Object>> SUBSCRIBERS = new Notes<>();

  /** After an exchange has asked the application's BodyHandler. */
  static final LeasewatchHook SUBSCRIBER_MADE = new LeasewatchHook() {
    @Override
    protected Object onEnter(Object exchange, Object subscriber) throws Exception {
      Object innermost = subscriber;
      for (int i = 0; i < MOST_WRAPPERS; i++) innermost = WRAPPED.getOrSelf(innermost);
      SUBSCRIBERS.put(JdkHttpClient.entryOf(exchange), new WeakReference<>(innermost));
      return null;
    }
  };

  private JdkHttpBodies() {}

  static void awaitResponse(Object entry) {
    SUBSCRIBERS.put(entry, UNANSWERED);
  }

  static boolean awaitsResponse(Object entry) {
    return SUBSCRIBERS.get(entry) == UNANSWERED;
  }

  private static Object subscriberOn(Object entry) {
    WeakReference<Object> subscriber = SUBSCRIBERS.get(entry);
    return subscriber == null ? null : subscriber.get();
  }

  static int activity(Object entry) throws IllegalAccessException {
    if (awaitsResponse(entry)) return Recorder.READING;
    Object subscriber = subscriberOn(entry);
    int arrived = ARRIVED.getInt(subscriber, -1);
    if (arrived >= 0) return arrived > 0 ? Recorder.IDLE : Recorder.READING;
    Object publishedTo = PUBLISHED_TO.get(subscriber);
    if (publishedTo != null) return VALUE.get(publishedTo) == null ? Recorder.IDLE : Recorder.UNKNOWN;
    // The JDK's other subscribers take all that comes.
    boolean greedy = subscriber != null && subscriber.getClass().getName().contains(".ResponseSubscribers$");
    return greedy ? Recorder.READING : Recorder.UNKNOWN;
  }

  /** While data waits for the caller, only what the caller takes is progress. */
  static long progressOn(Object entry) throws IllegalAccessException {
    if (activity(entry) != Recorder.IDLE) return -1;
    Buffer current = (Buffer) CURRENT.get(subscriberOn(entry));
    return current == null ? 0 : (long) System.identityHashCode(current) + current.position();
  }
}
