#pragma once

#include "agent/diagnose/tracker.h"
#include "agent/monitor/pace.h"
#include "agent/monitor/table_source.h"
#include "agent/tables/exec_watch.h"

namespace leasewatch {

// One process from the moment that it is found: its latest snapshot, and the findings that are followed in it.
class WatchedProcess {
 public:
  // Maps the table at once, so that only the pidfd is kept. With no descriptor to spare for that, it is unseen.
  WatchedProcess(FoundTable found, uint64_t key, const MonitorOptions& options);

  // Takes a new snapshot from the table, if there is one to read.
  void read(bool all_histories);
  // Lets go of the table and the descriptors. The last snapshot and the findings stay.
  void close();

  std::vector<Finding> findings_now(const Settings& settings) const;

  const Fd& pidfd() const { return found_.pidfd; }
  ino_t table_inode() const { return inode_; }
  bool has_exited() const;
  // The shim may yet give its file up and make another, so such a process is left to be found again.
  bool table_is_unfinished() const { return unfinished_; }
  bool lacks_descriptor() const { return lacks_descriptor_; }

  Process process;
  Tracker tracker;
  Pace pace;

 private:
  void open(const MonitorOptions& options);
  void go_without_descriptor();
  void name_service();

  FoundTable found_;
  ino_t inode_;
  std::unique_ptr<TableSource> source_;
  std::optional<ExecWatch> exec_;
  bool unfinished_ = false;
  bool lacks_descriptor_ = false;
  Millis next_naming_ms_ = 0;
};

// Why a process goes unseen, and what to do.
std::string out_of_descriptors();

}  // namespace leasewatch
