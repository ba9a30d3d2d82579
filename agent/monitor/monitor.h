#pragma once

#include "agent/monitor/kernel_evidence.h"
#include "agent/render/series.h"
#include "agent/tables/discovery.h"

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
  const std::string& kernel_reason() const { return kernel_.why_off(); }

 private:
  void assess(WatchedProcess& watched, For purpose);
  void retire(WatchedProcess& watched);
  Report report_on(const WatchedProcess& watched, const Settings& settings) const;
  std::vector<Unseen> unseen() const;

  MonitorOptions options_;
  KernelEvidence kernel_;
  SeriesBook series_;
  std::vector<std::unique_ptr<WatchedProcess>> live_;
  std::vector<std::unique_ptr<WatchedProcess>> exited_;
  std::vector<std::string> news_;
  uint64_t next_key_ = 1;
};

}  // namespace leasewatch
