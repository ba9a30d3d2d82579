package leasewatch.pool;

/** The version of a library, such as "5.1.4". */
public final class Release {
  /** Taken to be the newest. */
  public static final Release UNKNOWN = new Release(null, null);

  /** What Client.libraryClass gave. Null only in UNKNOWN. */
  public final Class<?> library;
  private final String[] parts;

  Release(Class<?> library, String version) {
    this.library = library;
    parts = version == null ? new String[0] : version.split("\\.");
  }

  /** Whether it is older than the release with these leading numbers. */
  public boolean isBefore(int... numbers) {
    if (numberAt(0) < 0) return false;
    for (int i = 0; i < numbers.length; i++) {
      int own = Math.max(numberAt(i), 0);
      if (own != numbers[i]) return own < numbers[i];
    }
    return false;
  }

  /** The digits that a part starts with, as in "0-beta1"; -1 if there are none. */
  private int numberAt(int index) {
    String part = index < parts.length ? parts[index] : "";
    int digits = 0;
    while (digits < Math.min(part.length(), 9) && Character.isDigit(part.charAt(digits))) digits++;
    return digits == 0 ? -1 : Integer.parseInt(part.substring(0, digits));
  }
}
