#pragma once

#include "agent/commands/commands.h"
#include "agent/monitor/monitor.h"

namespace leasewatch {

// The present report, read from the processes in scope or asked of an agent. Throws Error.
class ReportSource {
 public:
  explicit ReportSource(const SourceOptions& options);
  Report fetch();
  bool is_agent() const { return !monitor_; }

 private:
  AgentAccess agent_;
  std::string target_ = "/report.json";
  std::optional<Discovery> discovery_;
  std::optional<Monitor> monitor_;
};

}  // namespace leasewatch
