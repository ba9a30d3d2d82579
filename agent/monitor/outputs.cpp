// The monitor's report and metrics, from the latest snapshots.

#include <algorithm>

#include "agent/monitor/monitor.h"
#include "agent/render/metrics.h"
#include "agent/util/duration.h"

namespace leasewatch {

std::vector<Unseen> Monitor::unseen() const {
  std::vector<Unseen> all;
  for (const auto* list : {&live_, &exited_}) {
    for (const auto& watched : *list) {
      const Process& process = watched->process;
      for (const UnseenClient& one : process.unseen)
        all.push_back({process.pid, process.service, one.client, one.reason});
    }
  }
  return all;
}

Report Monitor::report_on(const WatchedProcess& watched, const Settings& settings) const {
  Report report{.routes = describe_routes(watched.process)};
  if (settings.abandoned_after_ms == options_.settings.abandoned_after_ms) {
    watched.tracker.add_findings(report.findings);
  } else {
    report.findings = diagnose(watched.process, settings);
  }
  for (RouteReport& route : report.routes)
    route.abandoned_withdrawn = watched.tracker.withdrawn(route.pool, route.route);
  for (const auto& [what, count] : watched.process.dropped) {
    report.dropped[std::string(what)] = static_cast<int64_t>(std::min<uint64_t>(count, uint64_t{1} << 48));
  }
  bound_detail(report);
  return report;
}

Report Monitor::report(std::optional<Millis> abandoned_after_ms) const {
  Settings settings = options_.settings;
  settings.abandoned_after_ms = abandoned_after_ms.value_or(settings.abandoned_after_ms);
  Report report{.time = utc_now(),
                .kernel = kernel_.is_on() ? "ebpf" : "none",
                .kernel_reason = kernel_.why_off(),
                .abandoned_after_ms = settings.abandoned_after_ms,
                .processes = live_.size() + exited_.size(),
                .unseen = unseen()};
  if (kernel_.is_on()) report.dropped["socket_events"] = static_cast<int64_t>(kernel_.lost_events());
  for (const auto* list : {&live_, &exited_}) {
    for (const auto& watched : *list) {
      Report part = report_on(*watched, settings);
      std::ranges::move(part.findings, std::back_inserter(report.findings));
      std::ranges::move(part.routes, std::back_inserter(report.routes));
      for (const auto& [what, count] : part.dropped) report.dropped[what] += count;
    }
  }
  sort_worst_first(report);
  return report;
}

std::string Monitor::metrics() {
  const Millis now = steady_now();
  series_.clear_gauges(now);
  for (const auto& watched : live_) {
    std::vector<Finding> findings;
    watched->tracker.add_findings(findings);
    series_.add(watched->process, findings, now);
  }
  return to_metrics(series_, {kernel_.is_on(), live_.size(), kernel_.lost_events(), unseen()});
}

}  // namespace leasewatch
