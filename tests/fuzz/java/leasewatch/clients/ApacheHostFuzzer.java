package leasewatch.clients;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.lang.reflect.Method;

/** What a mistake in a service can put in an HttpHost's name. */
public final class ApacheHostFuzzer {
  private static final String[] FORMS = {"*:*@reviews", "*@[::1]", "http://*:*@reviews:80", "https://reviews/*",
      "http://reviews?key=*", "http://reviews#*", "http://*:*@reviews/*?key=*", "reviews/*", "reviews?key=*",
      "reviews#*"};
  /** The rest of the class reads fields through the native library. */
  private static Method bareHost;

  private ApacheHostFuzzer() {}

  public static void fuzzerInitialize() throws ReflectiveOperationException {
    bareHost = ApacheRoutes.class.getDeclaredMethod("bareHost", String.class);
    bareHost.setAccessible(true);
  }

  public static void fuzzerTestOneInput(FuzzedDataProvider input) throws ReflectiveOperationException {
    String host = Planted.url(input, FORMS);
    Planted.checkAbsent(host, (String) bareHost.invoke(null, host));
    bareHost.invoke(null, input.consumeRemainingAsString());
  }
}
