package leasewatch.clients;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.util.Locale;

/** Puts secrets, amid whatever could mislead a parser, into the places of a URL that hold them. */
final class Planted {
  private static final String MARK = "hunter2";
  /** The fuzzer sees no coverage inside a regular expression, so it is given the pieces that matter. */
  private static final String[] PIECES = {MARK, MARK, "@", ":", "/", "//", "://", "?", "#", ";", "=", "&", ",", "\\",
      "[", "]", "(", ")", "\"", " ", "\n", "%40", ".", "1", "5432", "db", "jdbc:", "tcp:"};

  private Planted() {}

  /** One of the forms, with a secret for each "*". */
  static String url(FuzzedDataProvider input, String[] forms) {
    StringBuilder url = new StringBuilder();
    for (char letter : input.pickValue(forms).toCharArray()) {
      url.append(letter == '*' ? noise(input) + MARK + noise(input) : letter);
    }
    return url.toString();
  }

  static void checkAbsent(String url, String name) {
    if (name.toLowerCase(Locale.ROOT).contains(MARK)) throw new AssertionError(url + " is named " + name);
  }

  private static String noise(FuzzedDataProvider input) {
    StringBuilder noise = new StringBuilder();
    for (int left = input.consumeInt(0, 4); left > 0; left--) {
      noise.append(input.consumeInt(0, 7) == 0 ? input.consumeString(3) : input.pickValue(PIECES));
    }
    return noise.toString();
  }
}
