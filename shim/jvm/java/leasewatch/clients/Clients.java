package leasewatch.clients;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import leasewatch.pool.Adoption;
import leasewatch.pool.Client;
import leasewatch.weave.Recipe;
import leasewatch.weave.Weaver;

/** Every adapter. The build turns these recipes into the list of names that the native side picks classes by. */
public final class Clients {
  /** By the end of the pool's class name. */
  private static final Map<String, Client> POOL_CLASSES = new HashMap<>();
  public static final List<Recipe> RECIPES = recipesOf(new HttpClient4(), new HttpClient42(), new HttpClient5(),
      new HttpClient5Async(), new HttpAsyncClient4(), new HikariCp());

  private Clients() {}

  private static List<Recipe> recipesOf(Client... clients) {
    List<Recipe> recipes = new ArrayList<>();
    for (Client client : clients) {
      for (Recipe recipe : client.recipes()) {
        recipes.add(recipe);
        if (recipe.client != null)
          POOL_CLASSES.put(recipe.suffix.replace('/', '.'), client);
      }
    }
    return recipes;
  }

  static void adopt(Class<?>[] loaded) throws Exception {
    Adoption.adopt(POOL_CLASSES, loaded);
  }

  static byte[] weave(int recipe, byte[] original) {
    return Weaver.weave(original, RECIPES.get(recipe));
  }
}
