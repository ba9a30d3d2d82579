package leasewatch.pool;

import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import leasewatch.weave.Recipe;
import leasewatch.weave.Weaver;

/** The adapters in use. The native side makes each when the first class that it hooks loads. */
final class Adapters {
  private static final Map<Client, List<Recipe>> RECIPES = new IdentityHashMap<>();

  private Adapters() {}

  private static synchronized List<Recipe> recipesOf(Client client) {
    if (!RECIPES.containsKey(client)) RECIPES.put(client, client.recipes());
    return RECIPES.get(client);
  }

  static synchronized Map<Client, List<Recipe>> inUse() {
    return new IdentityHashMap<>(RECIPES);
  }

  static byte[] weave(Client client, int recipe, byte[] original) {
    return Weaver.weave(original, recipesOf(client).get(recipe));
  }
}
