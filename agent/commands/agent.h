#pragma once

#include "agent/monitor/options.h"
#include "agent/serve/server.h"
#include "agent/tables/discovery.h"

namespace leasewatch {

struct AgentOptions {
  MonitorOptions monitor;
  WebOptions web{std::string(kDefaultAddress)};
  Scope scope;
  std::string state_directory;
};
int agent_command(const AgentOptions& options);

}  // namespace leasewatch
