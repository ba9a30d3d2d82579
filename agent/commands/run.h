#pragma once

#include "agent/gate/gate.h"
#include "agent/monitor/options.h"
#include "agent/serve/server.h"

namespace leasewatch {

struct RunOptions {
  MonitorOptions monitor;
  WebOptions web;  // serves nothing without an address
  GateOptions gate;
  std::string stacks = "all";
  std::vector<std::string> command;
};
int run_command(RunOptions options);

}  // namespace leasewatch
