package leasewatch.clients;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;

public final class JdbcUrlFuzzer {
  private static final String[] FORMS = {"jdbc:mysql://*:*@db:3306/shop", "jdbc:mysql://clerk:*@db",
      "jdbc:mysql:loadbalance://clerk:*@a,b/*", "jdbc:mysql://(host=db,user=*,password=*)/shop",
      "jdbc:mysql://address=(host=db)(password=*)/shop", "jdbc:postgresql://db/shop?user=*&password=*",
      "jdbc:postgresql://[::1]:5432?password=*", "jdbc:postgresql:shop?password=*",
      "jdbc:sqlserver://db\\main:1433;user=*;password=*", "jdbc:sqlserver://;password=*",
      "jdbc:db2://db:50000/shop:password=*;", "jdbc:informix-sqli://db:1533:password=*",
      "jdbc:teradata://db/USER=*,PASSWORD=*", "jdbc:oracle:thin:*/*@db:1521:shop",
      "jdbc:oracle:thin:clerk/*@tcps://db:1521/shop?wallet=*", "jdbc:oracle:thin:clerk/*@shop",
      "jdbc:oracle:thin:@db:1521/shop?password=*", "jdbc:oracle:thin:clerk/*@(DESCRIPTION=(HOST=db))",
      "jdbc:h2:mem:shop;PASSWORD=*", "jdbc:h2:tcp://db/*", "jdbc:h2:file:*", "jdbc:derby:memory:*", "jdbc:sqlite:*",
      "jdbc:duckdb:*"};

  private JdbcUrlFuzzer() {}

  public static void fuzzerTestOneInput(FuzzedDataProvider input) {
    String url = Planted.url(input, FORMS);
    // Some frameworks name a pool by its URL.
    Planted.checkAbsent(url, JdbcRoutes.name(url, url));
    JdbcRoutes.name(input.consumeString(200), input.consumeRemainingAsString());
  }
}
