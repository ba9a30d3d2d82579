package leasewatch.weave;

import java.util.List;

/** The build finds every concrete one in leasewatch.clients. It needs a constructor without arguments. */
public interface RecipeSource {
  List<Recipe> recipes();
}
