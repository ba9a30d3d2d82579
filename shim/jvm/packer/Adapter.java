import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.Client;
import leasewatch.weave.Recipe;

/** An adapter that the build has found. */
final class Adapter {
  static final String PACKAGE = "leasewatch/clients/";

  final String className;
  final Client client;
  final List<Recipe> recipes;

  private Adapter(String className, Client client) {
    this.className = className;
    this.client = client;
    this.recipes = client.recipes();
  }

  static List<Adapter> among(Collection<String> classNames) throws ReflectiveOperationException {
    List<Adapter> adapters = new ArrayList<>();
    for (String name : classNames) {
      if (!name.startsWith(PACKAGE)) continue;
      Class<?> type = Class.forName(name.replace('/', '.'));
      if (!Client.class.isAssignableFrom(type) || Modifier.isAbstract(type.getModifiers())) continue;
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      adapters.add(new Adapter(name, (Client) constructor.newInstance()));
    }
    return adapters;
  }
}
