#pragma once

#include "agent/monitor/options.h"

namespace leasewatch {

struct AttachOptions {
  MonitorOptions monitor;
  int pid = 0;
  bool heap_scan = true;
};
int attach_command(AttachOptions options);

}  // namespace leasewatch
