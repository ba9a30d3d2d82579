#pragma once

#include "agent/monitor/kernel_evidence.h"
#include "agent/monitor/throttle_watch.h"
#include "agent/render/peer_series.h"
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
  std::vector<News> take_news() { return std::exchange(news_, {}); }

  // A line for the log, now and then, for as long as processes go unwatched for want of descriptors.
  std::optional<std::string> take_warning();

  // With another threshold than the usual one, the findings are those of this moment alone.
  Report report(std::optional<Millis> abandoned_after_ms = std::nullopt) const;
  std::string metrics();

  // Empty when the BPF programs are loaded.
  const std::string& kernel_reason() const { return kernel_.why_off(); }

 private:
  void admit(FoundTable found);
  void admit_connecting_descendants();
  void take_first_throttle_samples();
  void assess(WatchedProcess& watched, For purpose, Millis now);
  void retire(WatchedProcess& watched);
  Report report_on(const WatchedProcess& watched, const Settings& settings) const;

  MonitorOptions options_;
  KernelEvidence kernel_;
  ThrottleWatch throttling_;
  SeriesBook series_;
  PeerSeries peer_series_;
  std::vector<std::unique_ptr<WatchedProcess>> live_;
  std::vector<std::unique_ptr<WatchedProcess>> exited_;
  std::vector<News> news_;
  uint64_t next_key_ = 1;
  bool refreshed_ = false;
  Millis next_warning_ms_ = 0;
};

}  // namespace leasewatch
