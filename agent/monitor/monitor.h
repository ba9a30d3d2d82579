#pragma once

#include "agent/diagnose/tracker.h"
#include "agent/monitor/options.h"
#include "agent/monitor/pace.h"
#include "agent/render/series.h"
#include "agent/sockets/ledger.h"
#include "agent/sockets/tracer.h"
#include "agent/tables/discovery.h"
#include "agent/tables/exec_watch.h"
#include "agent/tables/mapped_table.h"
#include "agent/tables/table_reader.h"

namespace leasewatch {

// The watched processes: reads their tables and sockets, diagnoses them, and keeps the results for the outputs.
class Monitor {
 public:
  explicit Monitor(MonitorOptions options);

  void watch(std::vector<FoundTable> tables);
  void discover(Discovery& discovery);

  // Listing every socket and reading every history cost more than the rest, so each waits until someone will look.
  enum class For : uint8_t { diagnosis, metrics, report };
  void refresh(For purpose);

  // A line for each finding that has opened and each route that has begun to starve, since the last call.
  std::vector<std::string> take_news() { return std::exchange(news_, {}); }

  // With another threshold than the usual one, the findings are those of this moment alone.
  Report report(std::optional<Millis> abandoned_after_ms = std::nullopt) const;
  std::string metrics();

  // Empty when the BPF programs are loaded.
  const std::string& kernel_reason() const { return kernel_reason_; }

 private:
  struct Watched {
    FoundTable found;
    MappedTable table;
    std::unique_ptr<TableReader> reader;
    Process process;
    Tracker tracker;
    bool sockets_listed = false;
    Millis cost_ms = 0;  // CPU time of its last read
    Pace pace;
    ino_t inode = 0;
    std::optional<ExecWatch> exec;
    Millis patience_ms = 0;
  };

  void open(Watched& watched) const;
  std::optional<Process> read_with_names(Watched& watched, For purpose) const;
  void read(Watched& watched, For purpose) const;
  void assess(Watched& watched, For purpose);
  void retire(Watched& watched);
  Report report_on(const Watched& watched, const Settings& settings) const;
  std::vector<Unseen> unseen() const;

  MonitorOptions options_;
  std::unique_ptr<Tracer> tracer_;
  std::string kernel_reason_;
  SocketLedger ledger_;
  SeriesBook series_;
  std::vector<std::unique_ptr<Watched>> live_;
  std::vector<std::unique_ptr<Watched>> exited_;
  std::vector<std::string> news_;
  uint64_t next_key_ = 1;
};

}  // namespace leasewatch
