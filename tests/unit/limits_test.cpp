// Each of the table's limits, and one past it.

#include <gtest/gtest.h>

#include "agent/diagnose/diagnose.h"
#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

using shim::Catalog;

TEST(Limit, OpenLeases) {
  Rig rig;
  const table::RouteId route = rig.route("route");
  shim::LeaseId last;
  for (uint32_t open = 0; open < table::kMaxLeases - 1; ++open) last = rig.lease(route);
  EXPECT_EQ(rig.read().dropped["leases"], 0);
  const shim::LeaseId unrecorded = rig.lease(route);
  EXPECT_FALSE(unrecorded);
  rig.recorder.leases.release(unrecorded, true);
  Process process = rig.read();
  EXPECT_EQ(process.dropped["leases"], 1);
  EXPECT_EQ(process.pools.at(0).leased, table::kMaxLeases - 1);

  rig.recorder.leases.release(last, true);
  EXPECT_TRUE(rig.lease(route));
}

TEST(Limit, RoutesInUse) {
  Rig rig;
  shim::LeaseId last;
  for (uint32_t route = 1; route < table::kMaxRoutes; ++route)
    last = rig.lease(rig.route("route" + std::to_string(route), 2));
  EXPECT_EQ(rig.read().dropped["routes"], 0);
  EXPECT_FALSE(rig.lease(rig.route("one too many", 2)));
  Process process = rig.read();
  EXPECT_EQ(std::pair(process.dropped["routes"], process.dropped["leases"]), std::pair(1UL, 1UL));

  rig.recorder.leases.release(last, true);
  rig.tick();
  EXPECT_TRUE(rig.lease(rig.route("one too many", 2)));
}

TEST(Limit, PoolsInUse) {
  Rig rig;
  Catalog& catalog = rig.recorder.catalog;
  const auto open = [&] { return catalog.open_pool("client", 0, rig.stack("make")); };
  shim::LeaseId last;
  for (uint32_t pool = 1; pool < table::kMaxPools; ++pool) last = rig.lease(catalog.route(open(), "route"));
  EXPECT_EQ(rig.read().dropped["pools"], 0);
  const table::PoolId unrecorded = open();
  EXPECT_EQ(rig.read().dropped["pools"], 1);
  EXPECT_FALSE(rig.lease(catalog.route(unrecorded, "route")));

  rig.recorder.leases.release(last, true);
  rig.tick();
  EXPECT_TRUE(rig.lease(catalog.route(unrecorded, "route")));
}

TEST(Limit, PastSoManyStacksThatMakePoolsAPoolIsNamedByItsClient) {
  Rig rig;
  for (uint32_t line = 1; line <= table::kMaxMakers; ++line)
    rig.recorder.catalog.forget_pool(rig.recorder.catalog.open_pool("client", 0, rig.stack("make", line)));
  EXPECT_TRUE(rig.lease(rig.route("route")));
  const Process process = rig.read();
  EXPECT_EQ(std::ranges::find(process.pools, 1U, &Pool::leased)->name, "client pool");
}

TEST(Limit, NameLength) {
  Rig rig;
  rig.route(std::string(table::kMaxTextLength + 1, 'x'));
  EXPECT_EQ(rig.read().pools.at(0).routes.at(0).name, std::string(table::kMaxTextLength, 'x'));
}

TEST(Limit, StackDepthKeepsTheInnermostFrames) {
  Rig rig;
  table::StackId stack = 0;
  for (uint32_t depth = 1; depth <= table::kMaxStackDepth + 1; ++depth)
    stack = rig.recorder.stacks.push(stack, Runtime::jvm, "deep", "Deep.java", depth);
  rig.recorder.catalog.open_pool("client", 0, stack);
  const Stack read = rig.read().pools.at(0).made_at;
  EXPECT_EQ(std::pair(read->depth, read->location.line), std::pair(table::kMaxStackDepth, table::kMaxStackDepth + 1));
}

TEST(Limit, Frames) {
  Rig rig;
  table::StackId stack = 0;
  for (uint32_t frame = 1; frame < table::kMaxFrames; ++frame)
    stack = rig.recorder.stacks.push(stack, Runtime::jvm, "deep", "", 1);
  EXPECT_EQ(stack, table::kMaxFrames - 1);
  EXPECT_EQ(rig.stack("one too many"), 0);
  EXPECT_EQ(rig.recorder.stacks.push(0, Runtime::jvm, "deep", "", 1), 1);
  EXPECT_EQ(rig.read().dropped["stacks"], 1);
}

TEST(Limit, Text) {
  Rig rig;
  uint32_t stored = 0;
  while (rig.stack(std::to_string(stored) + std::string(table::kMaxTextLength, 'x')) != 0) ++stored;
  EXPECT_EQ(stored, table::kTextBytes / (table::kMaxTextLength + 1) - 1);
  EXPECT_EQ(rig.read().dropped["stacks"], 1);
}

TEST(Limit, Sites) {
  Rig rig;
  std::vector<table::RouteId> routes(128);
  for (size_t index = 0; index < routes.size(); ++index)
    rig.lease(routes[index] = rig.route("route" + std::to_string(index)));
  for (uint32_t site = 0; site < table::kMaxSites; ++site)
    rig.recorder.inspector.sample(routes[site % 128], {}, rig.stack("call", site / 128));
  EXPECT_EQ(rig.read().dropped["sites"], 1);
}

TEST(Limit, SocketsBetweenTwoReads) {
  Rig rig;
  const shim::LeaseId lease = rig.lease(rig.route("route"));
  rig.read();
  for (uint64_t cookie = 1; cookie <= table::kRecentSockets + 1; ++cookie) rig.recorder.leases.bind(lease, cookie);
  Process process = rig.read();
  EXPECT_EQ(process.dropped["socket_routes"], 1);
  EXPECT_EQ(process.pools.at(0).routes.at(0).new_cookies.size(), table::kRecentSockets);
}

TEST(Limit, IdleSockets) {
  Rig rig;
  const table::RouteId route = rig.route("route");
  for (uint64_t cookie = 1; cookie <= table::kMaxIdleSockets + 1; ++cookie)
    rig.recorder.inspector.idle_connection(route, cookie);
  rig.tick();
  const Route read = rig.read().pools.at(0).routes.at(0);
  EXPECT_EQ(read.idle, table::kMaxIdleSockets + 1);
  EXPECT_EQ(read.idle_sockets.size(), table::kMaxIdleSockets);
}

TEST(Limit, UnseenClientsAndSkippedPackages) {
  Rig rig;
  Catalog& catalog = rig.recorder.catalog;
  for (uint32_t index = 0; index <= table::kMaxUnseen; ++index) catalog.add_unseen(std::to_string(index), "unknown");
  for (uint32_t index = 1; index <= 1025; ++index) rig.recorder.descriptions.add_library(std::to_string(index) + ".");
  for (const char* function : {"1024.make", "1025.make"})
    catalog.open_pool("client", 0, rig.recorder.stacks.push(rig.stack("Shop.main"), Runtime::jvm, function, "", 1));
  const Process process = rig.read();
  EXPECT_EQ(process.unseen.size(), table::kMaxUnseen);
  EXPECT_EQ(process.pools.at(0).name, "Shop.main");
  EXPECT_EQ(process.pools.at(1).name, "1025.make");
}

TEST(Limit, HistoryAndTheLeasesOfAClosedPool) {
  Rig rig;
  const table::RouteId route = rig.route("route");
  rig.lease(route);
  rig.recorder.leases.orphan(rig.lease(route), Activity::idle);
  for (int tick = 0; tick < 4 * 600; ++tick) rig.tick(250);
  Process process = rig.read();
  const Route& read = process.pools.at(0).routes.at(0);
  EXPECT_EQ(read.holders.size(), 2);
  EXPECT_EQ(read.history.size(), table::kHistoryLength);
  EXPECT_EQ(read.history.back().number, process.interval);
  rig.tick(250);
  EXPECT_EQ(rig.read().pools.at(0).routes.at(0).holders.size(), 1);
}

TEST(Limit, UnderRunTheLeasesOfAClosedPoolOutlastTenMinutes) {
  Rig rig(/*all_stacks=*/true, /*keep_orphans=*/true);
  rig.recorder.leases.orphan(rig.lease(rig.route("route")), Activity::idle);
  for (int tick = 0; tick <= 4 * 600; ++tick) rig.tick(250);
  EXPECT_EQ(rig.read().pools.at(0).routes.at(0).holders.size(), 1);
}

TEST(Limit, FindingsAndTheirDetail) {
  Rig rig;
  const table::RouteId route = rig.route("route");
  table::StackId deep = 0;
  for (uint32_t depth = 1; depth < table::kMaxStackDepth; ++depth)
    deep = rig.recorder.stacks.push(deep, Runtime::jvm, "Shop.outer", "Shop.java", depth);
  for (uint32_t site = 0; site <= kMostFindings; ++site) {
    const shim::LeaseId lease = rig.lease(route);
    rig.recorder.inspector.describe(lease,
                                    rig.recorder.stacks.push(deep, Runtime::jvm, "Shop.fetch", "Shop.java", site), "");
    rig.recorder.leases.prove_leaked(lease);
  }
  const Process process = rig.read();
  Report report{.findings = diagnose(process, {}), .routes = describe_routes(process)};
  bound_detail(report);
  ASSERT_EQ(report.findings.size(), kMostFindings);
  EXPECT_EQ(report.routes.at(0).leaked, kMostFindings + 1);
  EXPECT_TRUE(report.findings.front().stack && !report.findings.back().stack && report.findings.back().site);
  EXPECT_GT(report.dropped["report_detail"], 0);
}

TEST(Limit, ThreadNameIsCutAndLosesAnyRequestLine) {
  Rig rig;
  const table::RouteId route = rig.route("route");
  for (const std::string& name : {std::string(40, 'x') + "-worker", std::string("dw-23 - GET /users/7?token=secret"),
                                  std::string("to https://user:secret@host")}) {
    rig.recorder.inspector.describe(rig.lease(route), 0, name);
  }
  const std::vector<Lease> holders = rig.read().pools.at(0).routes.at(0).holders;
  EXPECT_EQ(holders.at(0).thread_name, std::string(40, 'x') + "-worke");
  EXPECT_EQ(holders.at(1).thread_name, "dw-23...");
  EXPECT_EQ(holders.at(2).thread_name, "to...");
}

}  // namespace
}  // namespace leasewatch::test
