package leasewatch.clients;

import java.util.Collections;
import java.util.List;
import leasewatch.pool.Methods;
import leasewatch.pool.Pool;
import leasewatch.weave.Recipe;
import leasewatch.weave.RecipeSource;

/**
 * Names the service by spring.application.name. Only Spring knows which file, profile or variable wins, so it is
 * asked, on the thread that starts the application and before that makes any bean.
 */
final class SpringBoot implements RecipeSource {
  @Override
  public List<Recipe> recipes() {
    return Collections.singletonList(
        Recipe.helper("springframework/boot/SpringApplication").around("prepareEnvironment(*)", new Prepared()));
  }

  private static final class Prepared extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object application, Object environment) {
      try {
        Pool.nameService((String) Methods.call(environment, "getProperty", "spring.application.name"));
      } catch (ReflectiveOperationException unresolvedPlaceholder) {
        return;
      }
    }
  }
}
