package leasewatch.weave;

import java.util.ArrayList;
import java.util.List;

/**
 * The hooks for one class. The class is picked by the end of its name, and methods by a Signature, so a relocated copy
 * matches too. A class that lacks any of them, optional ones aside, is left alone. Several recipes may name one class.
 */
public final class Recipe {
  /** Marks a hook around a method in which a thread waits for a lease. */
  public interface Blocking {}

  enum Kind { AROUND, CONSTRUCTED, BEFORE_CALL, AFTER_CALL }

  static final class Point {
    final Kind kind;
    final Signature method;
    final Signature callee;
    final int hook;
    final boolean blocks;
    boolean optional;

    Point(Kind kind, String method, String callee, LeasewatchHook hook) {
      this.kind = kind;
      this.method = method == null ? null : new Signature(method);
      this.callee = callee == null ? null : new Signature(callee);
      this.hook = hook.id;
      this.blocks = hook instanceof Blocking;
    }
  }

  private static final int MOST_ANONYMOUS_CLASSES = 6;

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

  /** Calls onEnter with the new object, at the end of each constructor. */
  public Recipe constructed(LeasewatchHook hook) {
    return add(new Point(Kind.CONSTRUCTED, "<init>(*)", null, hook));
  }

  /**
   * Calls onEnter with the arguments that the method is about to pass to the callee. A null method means any instance
   * method.
   */
  public Recipe beforeCall(String method, String callee, LeasewatchHook hook) {
    return add(new Point(Kind.BEFORE_CALL, method, callee, hook));
  }

  /** Calls onEnter with what the callee returned. A null method means any instance method. */
  public Recipe afterCall(String method, String callee, LeasewatchHook hook) {
    return add(new Point(Kind.AFTER_CALL, method, callee, hook));
  }

  /** Says that some versions lack what was named last. */
  public Recipe optional() {
    points.get(points.size() - 1).optional = true;
    return this;
  }

  /** This recipe for each number that "#" in its suffix may stand for: anonymous classes move between versions. */
  public List<Recipe> numbered() {
    List<Recipe> recipes = new ArrayList<>();
    for (int number = 1; number <= MOST_ANONYMOUS_CLASSES; number++) {
      Recipe recipe = new Recipe(suffix.replace('#', (char) ('0' + number)), client);
      recipe.points.addAll(points);
      recipes.add(recipe);
    }
    return recipes;
  }

  /** Whether this frame is of a method in which callers wait for a lease. */
  public boolean blocksIn(StackTraceElement frame) {
    if (!frame.getClassName().replace('.', '/').endsWith(suffix)) return false;
    for (Point point : points) {
      if (point.blocks && point.method.allowsName(frame.getMethodName())) return true;
    }
    return false;
  }

  private Recipe add(Point point) {
    points.add(point);
    return this;
  }
}
