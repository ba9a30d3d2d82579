package leasewatch.weave;

import org.objectweb.asm.Type;

/**
 * Picks methods by name and simple type names, as in "connect(HttpRoute,int)". A "*" stands for any run of arguments or
 * for the rest of a name, "|" offers signatures that differ by version, and "@" marks the arguments that a hook gets,
 * if it is not to get all.
 */
final class Signature {
  private static final long NO_MATCH = -1;

  private final String[] choices;

  Signature(String text) {
    choices = text.split("\\|");
  }

  boolean matches(String name, String descriptor) {
    return marks(name, descriptor) != NO_MATCH;
  }

  /** Some agents move a method's body to "name$original$..." or "$sw$original$name$...", and its calls with it. */
  boolean matchesMoved(String name, String descriptor) {
    if (name.contains("$original$")) {
      for (String part : name.split("\\$")) {
        if (matches(part, descriptor)) return true;
      }
    }
    return false;
  }

  boolean allowsName(String name) {
    for (String one : choices) {
      if (allowsName(one, name)) return true;
    }
    return false;
  }

  private static boolean allowsName(String choice, String name) {
    int open = choice.indexOf('(');
    if (choice.charAt(open - 1) == '*') return name.regionMatches(0, choice, 0, open - 1);
    return name.length() == open && choice.startsWith(name);
  }

  /** One bit for each marked argument of a method that matches. */
  long marks(String name, String descriptor) {
    for (String one : choices) {
      if (!allowsName(one, name)) continue;
      String list = one.substring(one.indexOf('(') + 1, one.length() - 1);
      long marks = marks(list.isEmpty() ? new String[0] : list.split(","), 0, Type.getArgumentTypes(descriptor), 0);
      if (marks != NO_MATCH) return marks;
    }
    return NO_MATCH;
  }

  private static long marks(String[] wanted, int next, Type[] arguments, int at) {
    if (next == wanted.length) return at == arguments.length ? 0 : NO_MATCH;
    if (wanted[next].equals("*")) {
      long marks = marks(wanted, next + 1, arguments, at);
      return marks != NO_MATCH || at == arguments.length ? marks : marks(wanted, next, arguments, at + 1);
    }
    if (at == arguments.length) return NO_MATCH;
    boolean marked = wanted[next].startsWith("@");
    String type = arguments[at].getClassName();
    if (!type.substring(type.lastIndexOf('.') + 1).equals(wanted[next].substring(marked ? 1 : 0))) return NO_MATCH;
    return marks(wanted, next + 1, arguments, at + 1) | (marked ? 1L << at : 0);
  }
}
