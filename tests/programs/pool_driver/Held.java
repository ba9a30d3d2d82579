package driver;

import java.util.function.IntConsumer;

/** A lease that is made of two actions. */
final class Held implements Lease {
  private final IntConsumer use;
  private final Runnable giveBack;

  Held(IntConsumer use, Runnable giveBack) {
    this.use = use;
    this.giveBack = giveBack;
  }

  @Override
  public void use(int millis) {
    use.accept(millis);
  }

  @Override
  public void close() {
    giveBack.run();
  }
}
