#pragma once

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

struct MonitorOptions {
  Settings settings;
  std::vector<std::string> skip_packages;
  bool kernel = true;
  size_t max_routes = 4000;
  // For `leasewatch run`: trace this process's descendants, and keep everything until the end.
  bool supervising = false;
};

}  // namespace leasewatch
