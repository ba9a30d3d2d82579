#include "shim/recorder/safe_names.h"

#include <gtest/gtest.h>

#include <random>

namespace leasewatch::shim {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_routes(const Cases& cases) {
  for (const auto& [address, kept] : cases) EXPECT_EQ(safe_route_name(address).text(), kept) << address;
}

TEST(SafeRouteName, KeepsOrdinaryNamesWhole) {
  for (const char* name : {"https://reviews:443", "http://[::1]:80", "http://* via http://proxy:3128", "orders db",
                           "https://a:443 via socks5://b:1080 via http://c:3128 from 10.0.0.2", "cache-1:6379",
                           "http://a:80 from ::1", "http://a:80 via unix:/run/a.sock from if!eth0",
                           "http://a:80 via socks5+unix:/run/b", "unix:///run/redis.sock", "http://a:80 via invalid",
                           "postgresql+psycopg://db:5432", "http://bücher.test:80", "http://a:80 via unix:@abstract"}) {
    EXPECT_EQ(safe_route_name(name).text(), name);
  }
}

TEST(SafeRouteName, KeepsOnlySchemeHostsAndPorts) {
  expect_routes({{"http://e.test&key=hunter2", "http://e.test"},
                 {"http://d.test;jsessionid=hunter2:80", "http://d.test"},
                 {"http://hunter2:12/34@c.test", "invalid"},
                 {"http://Shop.TEST:80/hunter2?a=b#c", "http://shop.test:80"},
                 {"redis://:hunter2==@cache:6379/0", "redis://cache:6379"},
                 {"rediss://bob:hunter2@cache?password=hunter2", "rediss://cache"},
                 {"mongodb://bob:hunter2@a:1,b:2/shop", "mongodb://a:1,b:2"},
                 {"unix:///run/redis.sock?password=hunter2", "unix:///run/redis.sock"},
                 {"unix://bob:hunter2@/run/redis.sock", "invalid"},
                 {"sqlite:////hunter2/shop.db", "sqlite"},
                 {"http://a:80 via http://bob:hunter2@proxy:3128", "http://a:80 via http://proxy:3128"},
                 {"http://a/?q=x via hunter2", "http://a"},
                 {"http://http://bob:hunter2@a/b:80", "invalid"},
                 {"http://bob:hunter2", "invalid"},
                 {"db://bob:12#hunter2@host/a", "invalid"},
                 {"password=hunter2 host=db", "invalid"},
                 {"db;password=se@hunter2", "invalid"},
                 {"", "unnamed"}});
}

TEST(SafeRouteName, KeepsOnlyTheDriverAndHostsOfAJdbcUrl) {
  expect_routes({{"jdbc:postgresql://db:5432/hunter2?user=clerk&password=hunter2", "jdbc:postgresql://db:5432"},
                 {"jdbc:postgresql://a:1,[::1]:2/shop", "jdbc:postgresql://a:1,[::1]:2"},
                 {"jdbc:mysql://clerk:hunter2@db/shop", "jdbc:mysql://db"},
                 {"jdbc:mysql://clerk:1234/hunter2@db/shop", "jdbc:mysql"},
                 {"jdbc:mysql://clerk:hunter2@hunter2@db/shop", "jdbc:mysql"},
                 {"jdbc:mysql://(host=db,password=hunter2)/shop", "jdbc:mysql"},
                 {"jdbc:mysql:loadbalance://a,b/shop", "jdbc:mysql://a,b"},
                 {"jdbc:sqlserver://db:1433;user=clerk;password=hunter2", "jdbc:sqlserver://db:1433"},
                 {"jdbc:sqlserver://db;password=x@hunter2", "jdbc:sqlserver"},
                 {"jdbc:oracle:thin:clerk/hunter2@//db:1521/shop", "jdbc:oracle://db:1521"},
                 {"jdbc:oracle:thin:clerk/hunter2@db:1521:shop", "jdbc:oracle://db:1521"},
                 {"jdbc:oracle:thin:clerk/x@hunter2/y@db:1521:shop", "jdbc:oracle"},
                 {"jdbc:informix-sqli://db:1533:password=@hunter2", "jdbc:informix-sqli"},
                 {"jdbc:sqlite://hunter2/shop.db", "jdbc:sqlite"},
                 {"jdbc:h2:mem:hunter2", "jdbc:h2"},
                 {"jdbc:hunter2", "jdbc"}});
}

TEST(SafeRouteName, AddsALabelOnlyIfItIsOneWord) {
  EXPECT_EQ(safe_route_name("jdbc:mysql://db/shop", "orders-1").text(), "jdbc:mysql://db (orders-1)");
  EXPECT_EQ(safe_route_name("jdbc:mysql://db/shop", "jdbc:mysql://db/shop").text(), "jdbc:mysql://db");
}

TEST(SafeRouteName, NeverKeepsAPasswordWhateverMarksItHolds) {
  constexpr std::string_view kBytes = ":/?#@;&=,\\[]()*% 12a";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto noise = [&] {
    std::string text(random() % 4, ' ');
    for (char& byte : text) byte = kBytes[random() % kBytes.size()];
    return text;
  };
  for (int run = 0; run < 5000; ++run) {
    const std::string password = noise() + "hunter2" + noise();
    for (const std::string& url : {"redis://bob:" + password + "@db:1/0", "jdbc:mysql://bob:" + password + "@db/shop",
                                   "jdbc:sqlserver://db;password=" + password, "http://db/a?key=" + password}) {
      ASSERT_EQ(safe_route_name(url).text().find("hunter2"), std::string::npos) << url;
    }
  }
}

TEST(SafeThreadName, KeepsWhatAThreadFactoryMakes) {
  for (const char* name : {"main", "http-nio-8080-exec-3", "qtp1830908236-23", "ForkJoinPool.commonPool-worker-1",
                           "http-nio-0.0.0.0-8080-exec-1", "ThreadPoolExecutor-0_0", "Container#0-0-C-1", "worker 3",
                           "worker #12", "订单-1", ""}) {
    EXPECT_EQ(safe_thread_name(name).text(), name);
  }
}

TEST(SafeThreadName, LeavesOutWhatWasAddedToIt) {
  for (const auto& [name, kept] : Cases{{"qtp1-23-/reset/s3cr3t", "qtp1-23..."},
                                        {"Bearer hunter2", "Bearer..."},
                                        {"bob:hunter2@db", ""},
                                        {"bob@shop.test", ""},
                                        {"dw-23 - GET /users/7?token=hunter2", "dw-23..."},
                                        {"exec-3-token=hunter2", "exec-3..."},
                                        {"session-9f86d081-884c", "session..."},
                                        {"card-4111111111111111", "card..."},
                                        {"Thread-1 (fetch)", "Thread-1..."},
                                        {"https://bob:hunter2@host", ""}}) {
    EXPECT_EQ(safe_thread_name(name).text(), kept) << name;
  }
}

}  // namespace
}  // namespace leasewatch::shim
