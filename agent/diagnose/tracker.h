#pragma once

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

// Follows one process's findings from snapshot to snapshot: which have opened, ended, been replaced or been withdrawn.
class Tracker {
 public:
  // `keep_ended_ms`: how long a finding that has ended stays listed.
  explicit Tracker(Millis keep_ended_ms) : keep_ended_ms_(keep_ended_ms) {}

  // Returns a line for each finding that has opened, and for each route that has begun to starve.
  std::vector<News> update(const Process& process, std::vector<Finding> findings);

  void add_findings(std::vector<Finding>& findings) const;
  uint64_t withdrawn(const std::string& pool, const std::string& route) const;

 private:
  using Names = std::pair<std::string, std::string>;  // pool and route
  using Key = std::tuple<std::string, Kind, std::string, std::optional<Location>, std::string>;

  struct Tracked {
    Finding finding;
    Millis seen_ms;
    // How it read while its thread wanted more slots than there are. That ends before the leases come back.
    std::shared_ptr<const Finding> while_waiting;
  };

  void count_withdrawn(const Process& process, const std::vector<Finding>& findings);
  bool is_replaced(const Tracked& ended, Millis now) const;
  void note_starving(const Process& process, std::vector<News>& news);

  Millis keep_ended_ms_;
  std::map<Key, Tracked> tracked_;
  std::map<uint64_t, Names> suspects_;
  std::map<Names, uint64_t> withdrawn_;
  std::map<Names, Millis> starved_ms_;
};

}  // namespace leasewatch
