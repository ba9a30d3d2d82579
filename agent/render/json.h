#pragma once

#include "agent/model/report.h"

namespace leasewatch {

std::string to_json(const Report& report, bool indented = false);

// Keys that an earlier release did not write keep their defaults, and the verdicts are made afresh. Throws Error if the
// text is not a report.
Report report_from_json(std::string_view text);

std::string to_json(const std::vector<IncidentSummary>& incidents);

}  // namespace leasewatch
