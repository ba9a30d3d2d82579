#pragma once

#include "agent/model/report.h"

namespace leasewatch {

// Where a finding is, in words that stay the same from one run to the next: its site's function, or with no site, its
// pool and host.
std::string lasting_place(const Finding& finding);

// Equal for two findings that a baseline takes to be the same.
std::string fingerprint(const Finding& finding);

// Marks the findings that are in the baseline as known. Returns those of the baseline that match none, each once.
std::vector<Finding> compare_with_baseline(std::vector<Finding>& findings, const std::vector<Finding>& baseline);

}  // namespace leasewatch
