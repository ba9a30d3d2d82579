#pragma once

#include "agent/diagnose/diagnose.h"

namespace leasewatch {

struct MonitorOptions {
  Settings settings;
  std::vector<std::string> skip_packages;
  bool kernel = true;
  size_t max_routes = 4000;
  // How long one process may keep all others waiting while its native frames are named.
  Millis naming_patience_ms = 60'000;
  // For `leasewatch run`: trace this process's descendants, and keep everything until the end.
  bool supervising = false;
};

}  // namespace leasewatch
