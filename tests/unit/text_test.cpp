#include "agent/util/text.h"

#include <gtest/gtest.h>

#include "agent/render/lines.h"
#include "agent/util/duration.h"
#include "shim/jvm/service_name.h"

namespace leasewatch {
namespace {

TEST(Printable, KeepsTextAndShowsWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("订单 <b>\"é\"</b> 🙂"), "订单 <b>\"é\"</b> 🙂");
  EXPECT_EQ(printable("a\x1b[31m\n\xc2\x9b"), "a\\u001b[31m\\u000a\\u009b");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");
  EXPECT_EQ(printable("cut \xe8\xae"), "cut \\xe8\\xae");
  EXPECT_EQ(printable("\xff!"), "\\xff!");
}

TEST(Duration, NeedsAUnit) {
  EXPECT_EQ(parse_duration("500ms"), 500);
  EXPECT_EQ(parse_duration("1.5m"), 90'000);
  EXPECT_EQ(parse_duration("1h30m"), 5'400'000);
  for (const char* bad : {"", "30", "s", "-1s", "1 s", "1sec", "infs", "nans", "1e9s", "99999999999999999999d"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
}

TEST(Duration, ReadsWell) {
  EXPECT_EQ(format_duration(999), "999 ms");
  EXPECT_EQ(format_duration(1500), "1.5 s");
  EXPECT_EQ(format_duration(9990), "10 s");
  EXPECT_EQ(format_duration(180'000), "3 min");
}

TEST(Wrap, CountsColumnsAndNotBytes) {
  const std::vector<Line> lines{{2, {{"one two "}, {"订单订单订单订单", Style::bad}, {" end"}}}};
  EXPECT_EQ(to_text(lines, {.width = 14}), "  one two\n    订单订单订\n    单订单 end\n");
  EXPECT_EQ(to_text({{0, {{"          far in"}}}}, {.width = 8}), "far in\n");
  EXPECT_EQ(to_text(lines, {.colour = true}), "  one two \x1b[1;31m订单订单订单订单\x1b[0m end\n");
}

TEST(ServiceName, IsTheJarOrMainClassAndNeverAnArgument) {
  EXPECT_EQ(jvm::service_name("/srv/my app/orders.jar --password=x", "/srv/my app/orders.jar"), "orders");
  EXPECT_EQ(jvm::service_name("com.shop.Orders --key=a/b", "lib/a.jar:lib/b.jar"), "com.shop.Orders");
  EXPECT_EQ(jvm::service_name("shop/com.shop.Orders", ""), "com.shop.Orders");
  EXPECT_EQ(jvm::service_name("com.shop.Orders", "com"), "com.shop.Orders");
}

}  // namespace
}  // namespace leasewatch
