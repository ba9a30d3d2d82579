package leasewatch.clients;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import leasewatch.pool.Adoption;
import leasewatch.pool.Client;
import leasewatch.weave.Recipe;
import leasewatch.weave.Weaver;

/**
 * Every adapter, each made when the first class of its library loads. The build turns their recipes into the list of
 * names that the native side picks classes by.
 */
public final class Clients {
  public static final int COUNT = 6;
  private static final Map<Integer, List<Recipe>> RECIPES = new HashMap<>();
  /** By the end of the pool's class name. */
  private static final Map<String, Client> POOL_CLASSES = new HashMap<>();

  private Clients() {}

  private static Client make(int adapter) {
    switch (adapter) {
      case 0:
        return new HttpClient4();
      case 1:
        return new HttpClient42();
      case 2:
        return new HttpClient5();
      case 3:
        return new HttpClient5Async();
      case 4:
        return new HttpAsyncClient4();
      case 5:
        return new HikariCp();
      default:
        throw new IllegalArgumentException();
    }
  }

  public static synchronized List<Recipe> recipesOf(int adapter) {
    if (!RECIPES.containsKey(adapter)) {
      Client client = make(adapter);
      RECIPES.put(adapter, client.recipes());
      for (Recipe recipe : RECIPES.get(adapter)) {
        if (recipe.client != null) POOL_CLASSES.put(recipe.suffix.replace('/', '.'), client);
      }
    }
    return RECIPES.get(adapter);
  }

  private static synchronized Map<String, Client> poolClasses() {
    return new HashMap<>(POOL_CLASSES);
  }

  static void adopt(Class<?>[] loaded) throws Exception {
    Adoption.adopt(poolClasses(), loaded);
  }

  /** The id of a recipe is its adapter's number, plus its own times the count of adapters. */
  static byte[] weave(int id, byte[] original) {
    return Weaver.weave(original, recipesOf(id % COUNT).get(id / COUNT));
  }
}
