import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import leasewatch.pool.Description;
import leasewatch.pool.Release;

/** Writes docs/client-matrix.md. */
final class Matrix {
  private static final String[] TRAITS = {"proves_leak", "reclaimable", "blocks_thread", "exchanges",
      "connects_in_background", "collector_returns", "reclaims_by_age"};

  private Matrix() {}

  static String of(List<Adapter> adapters) {
    TreeSet<String> rows = new TreeSet<>();
    for (Adapter adapter : adapters) {
      if (adapter.client == null) continue;
      Description description = adapter.client.describe(Release.UNKNOWN);
      List<String> known = Arrays.asList(description.get("knows").split(" "));
      StringBuilder row = new StringBuilder("| `" + adapter.client.name + "` | " + description.get("held") + " |");
      for (String trait : TRAITS) row.append(known.contains(trait) ? " yes |" : " no |");
      rows.add(row.toString());
    }
    TreeSet<String> uncovered = new TreeSet<>();
    for (String name : Uncovered.besides(adapters).values()) uncovered.add("- `" + name + "`");
    return String.join("\n", "# Java pools at a glance", "",
        "The build writes this page from the adapters. To renew it, run `cp build/shim/jvm/client-matrix.md docs/`.",
        "Some releases and settings allow less than this. [clients.md](clients.md) leads to each pool's limits.", "",
        "## Covered", "",
        "| Name in reports | What a caller holds | A leak can be proven | `reclaim` works | A wait blocks a thread "
            + "| Requests are seen | It connects in the background | Collection returns a slot "
            + "| It can reclaim by age |",
        "|---|---|---|---|---|---|---|---|---|", String.join("\n", rows), "", "## Not covered", "",
        "A service that loads one of these is listed under `unseen`, so that silence is not read as health.", "",
        String.join("\n", uncovered), "");
  }
}
