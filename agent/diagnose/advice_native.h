#pragma once

#include "agent/diagnose/advice.h"

namespace leasewatch {

// For a pool that reports through the C API.
inline constexpr ClientAdvice kAnyClient{
    .client = "",
    .return_lease = "return the lease on every path",
    .route_limit = "the limit per route",
    .pool_limit = "the pool's total",
    .timeouts = {{"a lease timeout", "a connect timeout", "a read timeout"}},
    .keep_connection = "read each response to its end before returning the lease",
    .outlive_peer = "the pool's idle timeout",
    .library_fix = "upgrade the library",
};

// The first match wins.
inline constexpr std::array kNativeClients{&kAnyClient};

}  // namespace leasewatch
