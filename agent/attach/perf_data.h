#pragma once

#include <string>
#include <string_view>

namespace leasewatch {

// A string counter from the contents of a JVM's hsperfdata file; empty if it has none by that name.
std::string perf_string(std::string_view file, std::string_view name);

}  // namespace leasewatch
