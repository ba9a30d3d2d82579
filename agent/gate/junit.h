#pragma once

#include "agent/gate/judgement.h"
#include "agent/gate/sources.h"

namespace leasewatch {

// One test case for each finding, and one for whether the gate could see.
std::string to_junit(const Report& report, const Judgement& judgement, const Sources& sources);

}  // namespace leasewatch
