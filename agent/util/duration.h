#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shim/table/vocabulary.h"

namespace leasewatch {

// Reads "500ms", "30s", "1.5m" or "1h30m". A unit is required.
std::optional<Millis> parse_duration(std::string_view text);

// For people: "250 ms", "1.5 s", "12 min".
std::string format_duration(Millis duration);

// The agent's own monotonic clock. It need not agree with a service's.
Millis steady_now();

// "2027-01-02T10:48:44Z".
std::string utc_now();

}  // namespace leasewatch
