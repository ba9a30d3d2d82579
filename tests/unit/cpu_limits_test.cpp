#include "agent/util/cpu_limits.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

class CpuLimitsTest : public testing::Test {
 protected:
  CpuLimitsTest() {
    std::string name = testing::TempDir() + "cgroups-XXXXXX";
    root = mkdtemp(name.data());
  }
  ~CpuLimitsTest() override { fs::remove_all(root); }

  void make(const fs::path& cgroup, const std::map<std::string, std::string>& files = {}) const {
    fs::create_directories(root / cgroup);
    for (fs::path above = cgroup; above.has_parent_path(); above = above.parent_path())
      std::ofstream(root / above / "cgroup.procs", std::ios::app).flush();
    for (const auto& [name, text] : files) std::ofstream(root / cgroup / name) << text;
  }

  fs::path find(const std::string& cgroups) const { return cpu_cgroup_of(42, cgroups, {root / "own", root / "host"}); }

  fs::path root;
};

TEST_F(CpuLimitsTest, FindsTheLimitOfACgroupAboveUnderV2) {
  make("own/pod/app", {{"cgroup.procs", "7\n42\n"}, {"cpu.max", "max 100000\n"}});
  make("own/pod", {{"cpu.max", "25000 100000\n"},
                   {"cpu.stat", "usage_usec 9\nnr_periods 8\nnr_throttled 4\nthrottled_usec 300000\n"}});
  const std::vector<CpuLimit> limits = cpu_limits_over(find("0::/pod/app\n"));
  ASSERT_EQ(limits.size(), 1);
  EXPECT_EQ(limits[0].directory, root / "own/pod");
  EXPECT_DOUBLE_EQ(throttled_wall_us(limits[0], {}, throttling_of(limits[0]).value_or(Throttling{})), 300'000);
}

TEST_F(CpuLimitsTest, PrefersV1WhereItHasTheController) {
  make("own/cpu/app", {{"cgroup.procs", "42\n"},
                       {"cpu.cfs_quota_us", "50000\n"},
                       {"cpu.cfs_period_us", "100000\n"},
                       {"cpu.stat", "nr_periods 2\nnr_throttled 2\nthrottled_time 100000000\n"}});
  const std::vector<CpuLimit> limits = cpu_limits_over(find("4:cpuset:/x\n3:cpu,cpuacct:/app\n0::/y\n"));
  ASSERT_EQ(limits.size(), 1);
  EXPECT_DOUBLE_EQ(throttled_wall_us(limits[0], {}, throttling_of(limits[0]).value_or(Throttling{})), 100'000);
}

TEST_F(CpuLimitsTest, FindsAnotherContainerFromACgroupNamespace) {
  make("own", {{"cgroup.procs", "7\n"}});
  make("host/system/pod2/app", {{"cgroup.procs", "8\n"}});
  make("host/pods/burstable/pod2/app", {{"cgroup.procs", "42\n"}});
  EXPECT_EQ(find("0::/../../pod2/app\n"), root / "host/pods/burstable/pod2/app");
  EXPECT_EQ(find("0::/../../pod3/app\n"), "");
}

TEST_F(CpuLimitsTest, FindsAContainersOwnCgroupAtTheRoot) {
  make("own/cpu", {{"cgroup.procs", "42\n"}});
  EXPECT_EQ(find("1:cpu:/docker/abc\n"), root / "own/cpu");
  EXPECT_EQ(find("1:cpu:/\n"), root / "own/cpu");
  EXPECT_TRUE(cpu_limits_over(find("")).empty());
}

TEST(CpuLimits, TimeHeldOnManyCpusAtOnceCountsOnce) {
  // Sixteen busy CPUs use a quota of twelve in 75 ms, and are all held for the other 25.
  const CpuLimit limit{.quota_us = 1'200'000, .period_us = 100'000};
  EXPECT_DOUBLE_EQ(throttled_wall_us(limit, {}, {.periods = 10, .cpu_us = uint64_t{10} * 16 * 25'000}), 250'000);
}

}  // namespace
}  // namespace leasewatch
