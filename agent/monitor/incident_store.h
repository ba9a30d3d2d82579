#pragma once

#include <filesystem>

#include "agent/model/report.h"

namespace leasewatch {

// Reports saved in a directory, a JSON file each, named by time.
class IncidentStore {
 public:
  static constexpr size_t kMostFiles = 200;
  static constexpr size_t kMostBytes = size_t{64} << 20;
  static constexpr size_t kLargestFile = size_t{4} << 20;

  explicit IncidentStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // All of these throw Error.

  // Creates the directory if need be, and checks that it can be written.
  void prepare() const;
  // Returns the name. The oldest incidents make room, and a report that is too large loses its healthiest routes.
  std::string save(Report report) const;
  // Newest first.
  std::vector<std::string> names() const;
  Report load(const std::string& name) const;

  // For a file that cannot be read, the title says so.
  IncidentSummary summary(const std::string& name) const;

 private:
  std::filesystem::path path_of(const std::string& name) const { return directory_ / (name + ".json"); }
  void make_room() const;

  std::filesystem::path directory_;
};

// Any saved report: an incident, or the output of --report or --json. Throws Error.
Report load_report(const std::filesystem::path& file);

}  // namespace leasewatch
