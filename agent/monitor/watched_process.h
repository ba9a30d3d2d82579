#pragma once

#include "agent/diagnose/tracker.h"
#include "agent/monitor/pace.h"
#include "agent/monitor/table_source.h"
#include "agent/tables/exec_watch.h"

namespace leasewatch {

// One process from the moment that it is found: its latest snapshot, and the findings that are followed in it.
class WatchedProcess {
 public:
  WatchedProcess(FoundTable found, uint64_t key, const MonitorOptions& options);

  // Takes a new snapshot from the table, if there is one to read.
  void read(const MonitorOptions& options, bool all_histories);
  // Lets go of the table and the descriptors. The last snapshot and the findings stay.
  void close();

  const Fd& pidfd() const { return found_.pidfd; }
  ino_t table_inode() const { return inode_; }
  bool reads_table() const { return source_ != nullptr; }

  Process process;
  Tracker tracker;
  Pace pace;

 private:
  void open(const MonitorOptions& options);

  FoundTable found_;
  ino_t inode_;
  std::unique_ptr<TableSource> source_;
  std::optional<ExecWatch> exec_;
};

}  // namespace leasewatch
