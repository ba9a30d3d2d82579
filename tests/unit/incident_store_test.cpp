#include "agent/monitor/incident_store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "agent/util/error.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

class Incidents : public testing::Test {
 protected:
  void SetUp() override { store_.prepare(); }
  void TearDown() override { fs::remove_all(directory_); }

  fs::path directory_ = fs::temp_directory_path() / ("leasewatch-incidents-" + std::to_string(getpid()));
  IncidentStore store_{directory_};
};

TEST_F(Incidents, OldestMakeRoomAndOtherFilesAreLeftAlone) {
  std::ofstream(directory_ / "notes.json") << "mine";
  for (size_t saved = 0; saved <= IncidentStore::kMostFiles; ++saved)
    store_.save({.time = "2027-01-02T10:00:00Z", .processes = saved});
  const std::vector<std::string> names = store_.names();
  ASSERT_EQ(names.size(), IncidentStore::kMostFiles);
  EXPECT_EQ(store_.load(names.front()).processes, IncidentStore::kMostFiles);
  EXPECT_EQ(store_.load(names.back()).processes, 1);
  EXPECT_TRUE(fs::exists(directory_ / "notes.json"));

  // The name that was freed is not used again, or the newest would be taken for the oldest.
  store_.save({.time = "2027-01-02T10:00:00Z", .processes = 999});
  EXPECT_EQ(store_.load(store_.names().front()).processes, 999);
}

TEST_F(Incidents, TotalSizeIsBounded) {
  const fs::path old = directory_ / "incident-20260101T000000Z.json";
  std::ofstream(old) << "";
  fs::resize_file(old, IncidentStore::kMostBytes);
  const std::string name = store_.save({.time = "2027-01-02T10:00:00Z"});
  EXPECT_EQ(store_.names(), std::vector{name});
}

TEST_F(Incidents, LargeReportKeepsItsWorstRoutesAndSaysWhatWent) {
  Report report{.time = "2027-01-02T10:00:00Z"};
  for (int index = 0; index < 100; ++index) report.routes.push_back({.pid = index, .route = std::string(50'000, 'x')});
  const Report saved = store_.load(store_.save(report));
  EXPECT_EQ(std::pair(saved.routes.size(), saved.routes.at(0).pid), std::pair(size_t{50}, 0));
  EXPECT_EQ(saved.dropped.at("saved_routes"), 50);
}

TEST_F(Incidents, TitleIsWhatCausedTheSaveAndNotTheWorstFinding) {
  Report report{.time = "2027-01-02T10:00:00Z", .findings = {{.service = "first", .route = "r", .headline = "4 of 4"}}};
  EXPECT_EQ(store_.summary(store_.save(report)).title, "leaked first -> r: 4 of 4");
  report.saved_for = {{"second", "pool", "r", "abandoned second -> r"}, {"second", "pool", "r", "starved second -> r"}};
  const IncidentSummary summary = store_.summary(store_.save(report));
  EXPECT_EQ(summary.title, "abandoned second -> r (and 1 more)");
  EXPECT_EQ(summary.saved_for.size(), 2U);
}

TEST_F(Incidents, DamagedFileIsAnErrorThatNamesIt) {
  std::ofstream(directory_ / "incident-1.json") << R"({"schema": 1, "routes": [)";
  EXPECT_THROW(store_.load("incident-1"), Error);
  EXPECT_EQ(store_.summary("incident-1").title, "cannot be read");
  std::ofstream(directory_ / "incident-2.json") << R"({"schema": 1, "processes": 1e33})";
  EXPECT_THROW(store_.load("incident-2"), Error);
}

}  // namespace
}  // namespace leasewatch
