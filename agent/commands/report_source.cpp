#include "agent/commands/report_source.h"

#include <fmt/core.h>

#include "agent/render/json.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {

ReportSource::ReportSource(const SourceOptions& options) : agent_(options.agent) {
  if (!options.scope.pids.empty() || !options.scope.cgroup.empty()) {
    discovery_.emplace(options.scope);
    monitor_.emplace(options.monitor);
    return;
  }
  if (!options.monitor.settings.exempt.empty() || !options.monitor.skip_packages.empty()) {
    throw Error("--exempt and --skip-package need --pid or --cgroup here; an agent uses its own", kExitUsage);
  }
  if (options.own_threshold)
    target_ += fmt::format("?abandoned_after={}ms", options.monitor.settings.abandoned_after_ms);
}

Report ReportSource::fetch() {
  if (monitor_ && discovery_) {
    monitor_->discover(*discovery_);
    monitor_->refresh(Monitor::For::report);
    monitor_->take_news();
    return monitor_->report();
  }
  const std::string body = http_get(agent_, target_);
  try {
    return report_from_json(body);
  } catch (const Error& error) {
    throw Error(fmt::format("what {} sent is not a report: {}", printable(agent_.address), error.what()));
  }
}

}  // namespace leasewatch
