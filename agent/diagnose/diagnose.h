#pragma once

// Pure functions of a snapshot.

#include "agent/model/report.h"
#include "agent/snapshot/snapshot.h"

namespace leasewatch {

struct Settings {
  Millis abandoned_after_ms = 30'000;
  // Functions whose holds and discards are deliberate. A proven leak is never exempt.
  std::vector<std::string> exempt;
};

// Findings about leases stop at this many for one process. The routes' own counts stay whole.
inline constexpr size_t kMostFindings = 1000;
std::vector<Finding> diagnose(const Process& process, const Settings& settings);

// One for each pool name and route.
std::vector<RouteReport> describe_routes(const Process& process);

// Its routes, and what was unseen or dropped in it. It has no findings or verdicts yet.
Report describe_process(const Process& process);

Status status_of(const Process& process, const Pool& pool, const Route& route);

// The larger of the route's share of its limit and the pool's share of its total.
double saturation_of(const Pool& pool, const Route& route);

// For one process's report. Past this many bytes of stacks, and of holder groups, the least urgent are left out.
inline constexpr size_t kDetailBytes = size_t{8} << 20;
void bound_detail(Report& report);

}  // namespace leasewatch
