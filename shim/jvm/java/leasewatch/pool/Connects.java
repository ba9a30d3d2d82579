package leasewatch.pool;

import java.util.regex.Pattern;

/** For a pool that opens a connection before it grants it. Each began() needs one succeeded() or failed(). */
public final class Connects {
  private static final FieldPath SQL_STATE = new FieldPath("SQLState");
  private static final FieldPath CAUSE = new FieldPath("cause");
  private static final Pattern CODE = Pattern.compile("[0-9A-Z]{5}");
  private static final int MOST_CAUSES = 8;

  private Connects() {}

  public static void began(Route route) {
    route.renew();
    Recorder.connectBegan(route.id);
  }

  public static void succeeded(Route route) {
    Recorder.connectSucceeded(route.id);
  }

  public static void failed(Route route, Throwable thrown) throws IllegalAccessException {
    String error = "";
    try {
      error = classAndCode(thrown);
    } finally {
      Recorder.connectFailed(route.id, Stacks.utf8(error));
    }
  }

  /** "PSQLException (SQLState 08001), from ConnectException". A message may hold a URL, a user or a password. */
  private static String classAndCode(Throwable thrown) throws IllegalAccessException {
    Object coded = null;
    Object root = thrown;
    for (int depth = 0; depth < MOST_CAUSES; depth++) {
      Object state = SQL_STATE.get(root);
      if (state instanceof String && CODE.matcher((String) state).matches()) coded = root;
      Object cause = CAUSE.get(root);
      if (!(cause instanceof Throwable) || cause == root) break;
      root = cause;
    }
    Object named = coded != null ? coded : thrown;
    String error = nameOf(named) + (coded != null ? " (SQLState " + SQL_STATE.get(coded) + ')' : "");
    return named == root ? error : error + ", from " + nameOf(root);
  }

  private static String nameOf(Object thrown) {
    String name = thrown.getClass().getName();
    return name.substring(name.lastIndexOf('.') + 1);
  }
}
