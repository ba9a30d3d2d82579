#pragma once

// What the commands ask of the shim through a JVM's attach listener: "REQUEST" or "REQUEST FILE". The answer goes into
// FILE as lines of "name number".

#include <string_view>

namespace leasewatch::jvm {

inline constexpr std::string_view kWatch = "watch";
inline constexpr std::string_view kWatchWithoutHeapScan = "no-heap-scan";
inline constexpr std::string_view kLookOnce = "once";
inline constexpr std::string_view kProve = "prove";
inline constexpr std::string_view kReclaim = "reclaim";

// Listed as unseen in a JVM that has had nothing but kLookOnce.
inline constexpr std::string_view kAfterTheLook = "leases after this look";

}  // namespace leasewatch::jvm
