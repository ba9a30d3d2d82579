package leasewatch.pool;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import leasewatch.weave.Recipe;
import leasewatch.weave.RecipeSource;
import leasewatch.weave.Weaver;

/** The adapters in use. The native side makes each when the first class that it hooks loads. */
final class Adapters {
  private static final Map<RecipeSource, List<Recipe>> RECIPES = new IdentityHashMap<>();

  private Adapters() {}

  static synchronized void add(RecipeSource adapter) {
    RECIPES.put(adapter, adapter.recipes());
  }

  static synchronized List<Recipe> recipesOf(RecipeSource adapter) {
    return RECIPES.get(adapter);
  }

  static synchronized List<Client> clients() {
    List<Client> clients = new ArrayList<>();
    for (RecipeSource adapter : RECIPES.keySet()) {
      if (adapter instanceof Client) clients.add((Client) adapter);
    }
    return clients;
  }

  static byte[] weave(RecipeSource adapter, int recipe, byte[] original) {
    return Weaver.weave(original, recipesOf(adapter).get(recipe));
  }
}
