package driver;

import java.util.ArrayList;
import java.util.List;

public final class Clients {
  /** As a service would, the program keeps its clients to the end. */
  private static final List<Http> KEPT = new ArrayList<>();

  private Clients() {}

  /** A client of the family under test, whose pool the stage's checkpoints then count. */
  public static Http open(Stage stage, Config config) throws Exception {
    config.tls = stage.tls();
    config.proxyPort = stage.number("proxy", 0);
    Http http = Family.open(config, stage);
    KEPT.add(http);
    stage.observe(http::stats, http::isWaitTimeout);
    return http;
  }
}
