#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace leasewatch {

// Valid UTF-8 that cannot steer a terminal: control and direction characters and stray bytes become visible escapes.
std::string printable(std::string_view bytes);

// "1 lease", "2 leases".
std::string counted(uint64_t count, std::string_view noun);

// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items, std::string_view before_last = " and ");

}  // namespace leasewatch
