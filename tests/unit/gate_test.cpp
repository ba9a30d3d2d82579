#include <gmock/gmock.h>

#include <fstream>

#include "agent/gate/baseline.h"
#include "agent/gate/judgement.h"
#include "agent/gate/sources.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

Finding at(std::string function, Kind kind = Kind::leaked, std::string file = "Reviews.java") {
  return {.kind = kind, .site = Location{std::move(function), std::move(file), 7}};
}

Finding nowhere(std::string pool, std::string route) { return {.pool = std::move(pool), .route = std::move(route)}; }

bool is_known(const Finding& now, const Finding& earlier) {
  std::vector<Finding> findings{now};
  const std::vector<Finding> gone = compare_with_baseline(findings, {earlier, earlier});
  EXPECT_EQ(gone.size(), findings.front().known ? 0U : 1U);
  return findings.front().known;
}

TEST(Baseline, MatchesByKindAndFunction) {
  EXPECT_TRUE(is_known(at("a.B.fetch", Kind::abandoned), at("a.B.fetch")));
  EXPECT_FALSE(is_known(at("a.B.fetch", Kind::nested_lease), at("a.B.fetch")));
  EXPECT_FALSE(is_known(at("a.B.fetch2"), at("a.B.fetch")));
  EXPECT_FALSE(is_known(at("a.C.fetch"), at("a.B.fetch")));
}

TEST(Baseline, LambdasMatchWhateverTheirNumber) {
  EXPECT_TRUE(is_known(at("a.B.lambda$fetch$12"), at("a.B.lambda$fetch$3")));
  EXPECT_TRUE(is_known(at("a.B.fetch$lambda$1$lambda$0"), at("a.B.fetch$lambda$3$lambda$2")));
  EXPECT_TRUE(is_known(at("a.B.$anonfun$fetch$1"), at("a.B.$anonfun$fetch$2")));
  EXPECT_FALSE(is_known(at("a.B.lambda$fetch$3"), at("a.B.lambda$store$3")));
  EXPECT_FALSE(is_known(at("a.B$1.run"), at("a.B$2.run")));
}

TEST(Baseline, WithNoSiteMatchesByPoolAndHost) {
  EXPECT_TRUE(is_known(nowhere("B.open", "http://[::1]:4001"), nowhere("B.open", "http://[::1]:80")));
  EXPECT_TRUE(is_known(nowhere("B.open", "postgresql://db:1/shop"), nowhere("B.open", "postgresql://db:2/shop")));
  EXPECT_FALSE(is_known(nowhere("B.open", "http://[::1]:80"), nowhere("B.open", "http://[::2]:80")));
  EXPECT_FALSE(is_known(nowhere("B.open", "http://a:80"), nowhere("C.open", "http://a:80")));
  EXPECT_FALSE(is_known(at("B.open"), nowhere("B.open", "http://a:80")));
}

int status_of(Report report, bool unseen = false) {
  report.routes.push_back({.leases = 1});
  return judge(report, {{Kind::leaked}, unseen}, {}).status;
}

TEST(Judgement, FailsOnWhatCouldHideALeaseAndNotOnLostDetail) {
  for (const char* what : {"leases", "pools", "routes", "hook_faults", "collections"})
    EXPECT_EQ(status_of({.dropped = {{what, 1}}}), kExitBlind) << what;
  for (const char* what : {"stacks_over_budget", "socket_events", "report_detail"})
    EXPECT_EQ(status_of({.dropped = {{what, 1}}}), 0) << what;
  EXPECT_EQ(status_of({.routes = {{.unjudged = 1}}}), kExitBlind);
  EXPECT_EQ(status_of({.findings = {at("f")}, .dropped = {{"leases", 1}}}), kExitFinding);
}

TEST(Judgement, CannotRuleOutUnclosedSocketsWithoutTheKernel) {
  const GateRules rules{{Kind::unclosed_sockets}};
  EXPECT_EQ(judge({.kernel = "none", .routes = {{.leases = 1}}}, rules, {}).status, kExitBlind);
  EXPECT_EQ(judge({.kernel = "ebpf", .routes = {{.leases = 1}}}, rules, {}).status, 0);
}

TEST(Judgement, ProcessThatOnlyTheKernelSeesNeitherFailsNorSatisfiesTheGate) {
  const Report report{.unpooled = {{.kernel_only = true}}};
  EXPECT_EQ(status_of(report, true), 0);
  EXPECT_EQ(judge(report, {{Kind::leaked}}, {}).status, kExitBlind);
}

TEST(Judgement, BaselineDoesNotExcuseBlindness) {
  EXPECT_EQ(status_of({.findings = {{.known = true}}}), 0);
  EXPECT_EQ(status_of({.findings = {{.known = true}}, .dropped = {{"leases", 1}}}), kExitBlind);
}

TEST(Judgement, NamesAnUnseenPoolAndFailsOnItOnlyWhenAsked) {
  const Report report{.routes = {{.leases = 1}}, .unseen = {{7, "shop", "odd client", "no adapter"}}};
  EXPECT_EQ(status_of(report), 0);
  EXPECT_EQ(status_of(report, true), kExitBlind);
  EXPECT_THAT(closing_lines(report, judge(report, {{Kind::leaked}}, {})),
              HasSubstr("not checked by the gate: odd client in shop"));
}

class SourcesTest : public testing::Test {
 protected:
  SourcesTest() { fs::create_directories(top_ / ".git"); }
  ~SourcesTest() override { fs::remove_all(top_); }

  void add(const fs::path& file, std::string_view text = "") const {
    fs::create_directories((top_ / file).parent_path());
    std::ofstream(top_ / file) << text;
  }

  std::string find(std::string function, std::string file, const fs::path& from = "docs") const {
    const Finding finding = at(std::move(function), Kind::leaked, std::move(file));
    return Sources(top_ / from, {finding}).path_of(finding.site.value_or(Location{})).value_or("none");
  }

  fs::path top_ = fs::temp_directory_path() / ("leasewatch-sources-" + std::to_string(getpid()));
};

TEST_F(SourcesTest, GoesByThePackage) {
  add("a/src/com/shop/Utils.java");
  add("a/src/com/bank/Utils.java");
  add("a/src/com/build/Utils.java");
  add("a/build/copy/com/build/Utils.java");
  add("k/Fetch.kt", "package com.shop.flat");
  EXPECT_EQ(find("com.shop.Utils$Inner.get", "Utils.java"), "a/src/com/shop/Utils.java");
  EXPECT_EQ(find("com.bank.Second.<init>", "Utils.java"), "a/src/com/bank/Utils.java");
  EXPECT_EQ(find("com.build.Utils.get", "Utils.java"), "a/src/com/build/Utils.java");
  EXPECT_EQ(find("com.shop.flat.FetchKt.get", "Fetch.kt"), "k/Fetch.kt");
  EXPECT_EQ(find("org.dependency.Utils.get", "Utils.java"), "none");
}

TEST_F(SourcesTest, DoesNotGuessBetweenModules) {
  add("a/src/com/shop/Utils.java");
  add("ab/src/com/shop/Utils.java");
  EXPECT_EQ(find("com.shop.Utils.get", "Utils.java"), "none");
  EXPECT_EQ(find("com.shop.Utils.get", "Utils.java", "a"), "a/src/com/shop/Utils.java");
}

TEST_F(SourcesTest, FindsNativeAndPythonFiles) {
  add("server/main.cpp", "void fetch() {}");
  add("tool/main.cpp", "void store() {}");
  add("src/shop/db.py");
  add("venv/lib/site-packages/shop/db.py");
  EXPECT_EQ(find("shop::fetch::operator()", "main.cpp"), "server/main.cpp");
  EXPECT_EQ(find("shop.db.Orders.load", "db.py"), "src/shop/db.py");
  EXPECT_EQ(find("load", top_ / "src/shop/db.py"), "src/shop/db.py");
  EXPECT_EQ(find("shop+0x10", ""), "none");
}

}  // namespace
}  // namespace leasewatch
