package leasewatch.clients;

import java.util.Collections;
import java.util.List;
import leasewatch.pool.Description;
import leasewatch.pool.Release;
import leasewatch.weave.Recipe;

/** Tomcat's renamed copy of DBCP2, which is its default pool for a JNDI DataSource. Dbcp's hooks match it too. */
final class TomcatDbcp extends Dbcp {
  TomcatDbcp() {
    super("tomcat-dbcp", "tomcat.dbcp.dbcp2.PoolableConnectionFactory");
  }

  @Override
  public List<Recipe> recipes() {
    return Collections.singletonList(poolRecipe());
  }

  @Override
  public Description describe(Release release) {
    return dbcp();
  }

  @Override
  protected String version(Class<?> factory) {
    return TomcatVersion.of(factory);
  }
}
