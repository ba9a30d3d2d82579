package leasewatch.pool;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What an adapter says of itself: its nouns, what it can know, its settings, its fixes and its frames. The agent has no
 * words of its own for any library. A setting or a fix that is given twice keeps the later text; traits and frames add
 * up. A frame is the start of a function's name, or with a leading "*" any part of it.
 */
public final class Description {
  private final Map<String, String> lines = new LinkedHashMap<>();
  private String scope = "";

  /** What a caller holds, such as "response" or "connection"; and its peer: "upstream", "database" or "server". */
  public Description(String held, String peer) {
    say("held", held).say("peer", peer);
  }

  /** What follows applies only where this frame is on the stack of the lease, or of the pool's creation. */
  public Description under(String frame) {
    scope = '@' + frame;
    return this;
  }

  /** Ends under(). */
  public Description everywhere() {
    scope = "";
    return this;
  }

  /** A collected handle proves that its lease is lost. */
  public Description provesLeak() {
    return add("knows", "proves_leak");
  }

  /** The pool gets a slot back when its handle is collected. */
  public Description collectorReturns() {
    return add("knows", "collector_returns");
  }

  /** The pool can take a lease back for its age. */
  public Description reclaimsByAge() {
    return add("knows", "reclaims_by_age");
  }

  /** The pool opens connections on its own threads, and not on a caller's. */
  public Description connectsInBackground() {
    return add("knows", "connects_in_background");
  }

  /** A wait blocks a thread. */
  public Description blocksThread() {
    return add("knows", "blocks_thread");
  }

  /** The adapter reports requests and responses. */
  public Description exchanges() {
    return add("knows", "exchanges");
  }

  /** The adapter overrides Client.discard. */
  public Description reclaimable() {
    return add("knows", "reclaimable");
  }

  void dropReclaimable() {
    lines.put("knows", get("knows").replace(" reclaimable", "").replace("reclaimable ", ""));
  }

  /** The setting that limits one route, as the user would search for it. */
  public Description routeLimit(String text) {
    return say("route_limit", text);
  }

  /** The setting that limits the whole pool. */
  public Description poolLimit(String text) {
    return say("pool_limit", text);
  }

  /** The setting that bounds the wait for a lease. */
  public Description leaseTimeout(String text) {
    return say("lease_timeout", text);
  }

  public Description connectTimeout(String text) {
    return say("connect_timeout", text);
  }

  /** The setting that ends a stall in a TLS handshake or a proxy tunnel. */
  public Description handshakeTimeout(String text) {
    return say("handshake_timeout", text);
  }

  public Description readTimeout(String text) {
    return say("read_timeout", text);
  }

  /** What to do so that leases come back, as an order: "close the Connection on every path". */
  public Description returnLease(String text) {
    return say("return_lease", text);
  }

  /** A full sentence on why the pool's own clean-up does not bring a lost lease back. */
  public Description evictor(String text) {
    return say("evictor", text);
  }

  /** What to do when connections are discarded as they come back, as an order. */
  public Description keepConnection(String text) {
    return say("keep_connection", text);
  }

  /** The settings that drop an idle connection before its peer does. */
  public Description outlivePeer(String text) {
    return say("outlive_peer", text);
  }

  /** What to do about slots that the library itself loses, as an order. */
  public Description libraryFix(String text) {
    return say("library_fix", text);
  }

  /** How to give a lease back without reading the rest of its response, as an order. */
  public Description abort(String text) {
    return say("abort", text);
  }

  /** What to do when idle connections never match a request, as an order. */
  public Description matchIdle(String text) {
    return say("match_idle", text);
  }

  /** For a pool with one route. */
  public Description limit(String text) {
    return routeLimit(text).poolLimit(text);
  }

  /** Frames that are never a site. */
  public Description library(String... frames) {
    return add("library", frames);
  }

  /** Frames that mean that a holder is using this pool's connection. */
  public Description ownIo(String... frames) {
    return add("own_io", frames);
  }

  /** Frames of a close that reads the rest of a response. */
  public Description closing(String... frames) {
    return add("closing", frames);
  }

  /** Frames that close the whole pool when an Error passes. */
  public Description closesOnError(String... frames) {
    return add("closes_on_error", frames);
  }

  private Description say(String key, String text) {
    lines.put(key + scope, text);
    return this;
  }

  private Description add(String key, String... words) {
    for (String word : words) lines.put(key, lines.containsKey(key) ? lines.get(key) + ' ' + word : word);
    return this;
  }

  /** Empty if nothing was said. */
  public String get(String key) {
    return lines.getOrDefault(key, "");
  }

  /** Lines of "key=value" and "key@frame=value". */
  String text() {
    StringBuilder text = new StringBuilder();
    for (Map.Entry<String, String> line : lines.entrySet()) {
      text.append(line.getKey()).append('=').append(line.getValue()).append('\n');
    }
    return text.toString();
  }
}
