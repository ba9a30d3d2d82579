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

inline constexpr ClientAdvice kLibcurl{
    .client = "libcurl",
    .return_lease =
        "resume a paused transfer with curl_easy_pause(), keep driving its multi handle, or end the transfer with "
        "curl_multi_remove_handle()",
    .evictor = "The low-speed limit does not apply to a paused transfer, and no timeout ends one that is not driven.",
    .route_limit = "CURLMOPT_MAX_HOST_CONNECTIONS",
    .pool_limit = "CURLMOPT_MAX_TOTAL_CONNECTIONS",
    .timeouts = {{"CURLOPT_TIMEOUT_MS (which ends a queued transfer on time from libcurl 8.8)",
                  "CURLOPT_CONNECTTIMEOUT_MS",
                  "CURLOPT_TIMEOUT_MS or CURLOPT_LOW_SPEED_TIME with CURLOPT_LOW_SPEED_LIMIT"}},
    .keep_connection = "check the status after the transfer, since CURLOPT_FAILONERROR closes the connection",
    .outlive_peer = "CURLOPT_MAXAGE_CONN",
    .library_fix = "upgrade libcurl",
};

// The first match wins.
inline constexpr std::array kNativeClients{&kLibcurl, &kAnyClient};

}  // namespace leasewatch
