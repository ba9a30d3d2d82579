package leasewatch.weave;

import java.util.ArrayList;
import java.util.List;

/**
 * The hooks for one class. The class is picked by the end of its name, and methods by simple type names, as in
 * "connect(HttpClientConnection,int)", so a relocated copy matches too. A class that lacks any of them is left alone.
 */
public final class Recipe {
  enum Kind { AROUND, CONSTRUCTED, BEFORE_CALL, AFTER_CALL }

  static final class Point {
    final Kind kind;
    final String method;
    final String callee;
    final int hook;

    Point(Kind kind, String method, String callee, LeasewatchHook hook) {
      this.kind = kind;
      this.method = method;
      this.callee = callee;
      this.hook = hook.id;
    }
  }

  public final String suffix;
  /** Set for a pool's own class: the service is then listed as unseen if the class cannot be woven. */
  public final String client;
  final List<Point> points = new ArrayList<>();

  private Recipe(String suffix, String client) {
    this.suffix = suffix;
    this.client = client;
  }

  public static Recipe pool(String client, String suffix) {
    return new Recipe(suffix, client);
  }

  /** A class that only adds detail. */
  public static Recipe helper(String suffix) {
    return new Recipe(suffix, null);
  }

  /** Calls onEnter, and then onReturn or onThrow. */
  public Recipe around(String method, LeasewatchHook hook) {
    return add(new Point(Kind.AROUND, method, null, hook));
  }

  /** Calls onReturn at the end of each constructor. */
  public Recipe constructed(LeasewatchHook hook) {
    return add(new Point(Kind.CONSTRUCTED, "<init>", null, hook));
  }

  /** Calls onEnter with the arguments that the method is about to pass to the callee. A null method means any. */
  public Recipe beforeCall(String method, String callee, LeasewatchHook hook) {
    return add(new Point(Kind.BEFORE_CALL, method, callee, hook));
  }

  /** Calls onEnter with the boolean or int that the callee returned. A null method means any. */
  public Recipe afterCall(String method, String callee, LeasewatchHook hook) {
    return add(new Point(Kind.AFTER_CALL, method, callee, hook));
  }

  private Recipe add(Point point) {
    points.add(point);
    return this;
  }
}
