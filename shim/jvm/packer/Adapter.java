import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import leasewatch.pool.Client;
import leasewatch.weave.Recipe;
import leasewatch.weave.RecipeSource;

/** An adapter that the build has found. */
final class Adapter {
  static final String PACKAGE = "leasewatch/clients/";

  final String className;
  /** Null for one that hooks no pool. */
  final Client client;
  final List<Recipe> recipes;

  private Adapter(String className, RecipeSource source) {
    this.className = className;
    this.client = source instanceof Client ? (Client) source : null;
    this.recipes = source.recipes();
  }

  static List<Adapter> among(Collection<String> classNames) throws ReflectiveOperationException {
    List<Adapter> adapters = new ArrayList<>();
    for (String name : classNames) {
      if (!name.startsWith(PACKAGE)) continue;
      Class<?> type = Class.forName(name.replace('/', '.'));
      if (!RecipeSource.class.isAssignableFrom(type) || Modifier.isAbstract(type.getModifiers())) continue;
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      adapters.add(new Adapter(name, (RecipeSource) constructor.newInstance()));
    }
    return adapters;
  }
}
