#pragma once

#include "agent/gate/judgement.h"
#include "agent/gate/sources.h"

namespace leasewatch {

// SARIF 2.1.0, with one result for each finding.
std::string to_sarif(const Report& report, const Judgement& judgement, const Sources& sources);

}  // namespace leasewatch
