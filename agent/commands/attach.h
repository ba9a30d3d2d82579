#pragma once

#include "agent/monitor/options.h"

namespace leasewatch {

struct AttachOptions {
  MonitorOptions monitor;
  int pid = 0;
  bool heap_scan = true;
  bool once = false;
};
int attach_command(const AttachOptions& options);

}  // namespace leasewatch
