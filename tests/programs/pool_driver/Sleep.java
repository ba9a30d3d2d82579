package driver;

/** Gives H2 the function that PostgreSQL has. */
public final class Sleep {
  private Sleep() {}

  public static void seconds(double seconds) throws InterruptedException {
    Thread.sleep((long) (seconds * 1000));
  }
}
