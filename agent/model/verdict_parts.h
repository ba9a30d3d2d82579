#pragma once

// The stages of make_verdicts(), in its order. Each may use what the earlier ones filled in.

#include "agent/model/verdicts.h"

namespace leasewatch {

void judge_routes(Report& report);
std::vector<Story> stories_of(const Report& report);
void sum_up(Report& report);

}  // namespace leasewatch
