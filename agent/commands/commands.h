#pragma once

// Each command returns the exit status, or throws Error.

#include "agent/commands/agent.h"
#include "agent/commands/attach.h"
#include "agent/commands/doctor.h"
#include "agent/commands/run.h"
#include "agent/render/text.h"

namespace leasewatch {

// Where `report` and `top` get their reports: from the processes in scope, or with none, from an agent.
struct SourceOptions {
  MonitorOptions monitor;
  bool own_threshold = false;
  Scope scope;
  AgentAccess agent;
};

struct ReportOptions {
  SourceOptions source;
  bool json = false;
  bool verbose = false;
  bool list = false;
  std::string show;  // an incident's name, "latest", or a file
  std::string state_directory = "/var/lib/leasewatch";
};
int report_command(const ReportOptions& options);

int top_command(const SourceOptions& options);

}  // namespace leasewatch
