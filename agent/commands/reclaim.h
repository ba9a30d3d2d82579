#pragma once

#include "agent/monitor/options.h"

namespace leasewatch {

struct ProofOptions {
  MonitorOptions monitor;
  int pid = 0;
};
int prove_command(const ProofOptions& options);
int reclaim_command(const ProofOptions& options);

}  // namespace leasewatch
