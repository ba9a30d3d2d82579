#pragma once

#include "agent/model/report.h"
#include "agent/render/lines.h"

namespace leasewatch {

struct Detail {
  bool stacks = false;        // whole stacks, and not only sites
  bool all_routes = false;    // also past the first few healthy ones
  size_t timeline_width = 0;  // columns for each route's last minute; 0 for none
};

// The report for people, worst first. Its verdicts must have been made.
std::vector<Line> report_lines(const Report& report, Detail detail);

std::vector<Line> finding_lines(const Finding& finding, Detail detail);

}  // namespace leasewatch
