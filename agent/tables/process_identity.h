#pragma once

// What /proc tells of a process that has no table to speak for it.

#include <string>

namespace leasewatch {

// Whether LD_PRELOAD names the shim. That is all that a static program shows of having been preloaded.
bool is_preloaded(const std::string& environment);
bool is_disabled(const std::string& environment);
// Whether the text of /proc/PID/maps has the shim, however it came there.
bool maps_shim(const std::string& maps);

// The name that the shim would give the service. Empty if the process has gone.
std::string service_name_of(int pid);

}  // namespace leasewatch
