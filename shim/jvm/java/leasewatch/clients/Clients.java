package leasewatch.clients;

import java.util.ArrayList;
import java.util.List;
import leasewatch.pool.Client;
import leasewatch.weave.Recipe;
import leasewatch.weave.Weaver;

/** Every adapter. The build turns these recipes into the list of names that the native side picks classes by. */
public final class Clients {
  public static final List<Recipe> RECIPES = recipesOf(new HttpClient4());

  private Clients() {}

  private static List<Recipe> recipesOf(Client... clients) {
    List<Recipe> recipes = new ArrayList<>();
    for (Client client : clients) recipes.addAll(client.recipes());
    return recipes;
  }

  static byte[] weave(int recipe, byte[] original) {
    return Weaver.weave(original, RECIPES.get(recipe));
  }
}
