#pragma once

#include "agent/render/series.h"

namespace leasewatch {

struct Health {
  bool kernel_tracing = false;
  uint64_t processes = 0;
  uint64_t lost_socket_events = 0;
  std::vector<Unseen> unseen;
};

// In Prometheus's text format.
std::string to_metrics(const SeriesBook& book, const Health& health);

}  // namespace leasewatch
