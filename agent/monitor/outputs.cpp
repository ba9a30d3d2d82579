// The monitor's report and metrics, from the latest snapshots.

#include <algorithm>

#include "agent/diagnose/unclosed_sockets.h"
#include "agent/model/verdicts.h"
#include "agent/monitor/monitor.h"
#include "agent/render/metrics.h"
#include "agent/util/duration.h"

namespace leasewatch {

Report Monitor::report_on(const WatchedProcess& watched, const Settings& settings) const {
  Report report = describe_process(watched.process);
  if (settings.abandoned_after_ms == options_.settings.abandoned_after_ms) {
    watched.tracker.add_findings(report.findings);
  } else {
    report.findings = watched.findings_now(settings);
  }
  for (RouteReport& route : report.routes)
    route.abandoned_withdrawn = watched.tracker.withdrawn(route.pool, route.route);
  if (auto sockets = describe_unpooled(watched.process, settings)) report.unpooled.push_back(std::move(*sockets));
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
                .processes = live_.size() + exited_.size()};
  if (kernel_.is_on()) report.dropped["socket_events"] = static_cast<int64_t>(kernel_.lost_events());
  for (const auto* list : {&live_, &exited_}) {
    for (const auto& watched : *list) {
      Report part = report_on(*watched, settings);
      std::ranges::move(part.findings, std::back_inserter(report.findings));
      std::ranges::move(part.routes, std::back_inserter(report.routes));
      std::ranges::move(part.unseen, std::back_inserter(report.unseen));
      std::ranges::move(part.unpooled, std::back_inserter(report.unpooled));
      for (const auto& [what, count] : part.dropped) report.dropped[what] += count;
    }
  }
  make_verdicts(report);
  return report;
}

std::string Monitor::metrics() {
  const Millis now = steady_now();
  series_.clear_gauges(now);
  Health health{kernel_.is_on(), live_.size(), kernel_.lost_events()};
  std::vector<const Process*> processes;
  for (const auto& watched : live_) {
    processes.push_back(&watched->process);
    Report report = report_on(*watched, options_.settings);
    make_verdicts(report);
    series_.add(watched->process, report, now);
    std::ranges::move(report.unseen, std::back_inserter(health.unseen));
  }
  return to_metrics(series_, health) + peer_series_.to_metrics(processes, options_.settings, now);
}

}  // namespace leasewatch
