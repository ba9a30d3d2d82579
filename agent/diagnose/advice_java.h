#pragma once

#include "agent/diagnose/advice.h"

namespace leasewatch {

inline constexpr ClientAdvice kHttpClient4{
    .client = "httpclient",
    .return_lease = "consume or close the response on every path (try-with-resources, or a ResponseHandler)",
    .evictor = "An idle-connection evictor does not help: evictors never touch leased connections.",
    .route_limit = "setDefaultMaxPerRoute or setMaxConnPerRoute",
    .pool_limit = "setMaxTotal or setMaxConnTotal",
    .timeouts = {{"RequestConfig's connectionRequestTimeout", "RequestConfig's connectTimeout",
                  "RequestConfig's socketTimeout"}},
    .keep_connection =
        "read the body to its end first (EntityUtils.consume): in HttpClient 4, closing an unread "
        "response discards its connection",
    .outlive_peer =
        "evictIdleConnections or a keep-alive strategy, or validate sooner with setValidateAfterInactivity "
        "(4.4 and later)",
    .library_fix = "upgrade HttpCore to 4.4.12 or later, which mends the race between a grant and a cancel",
    .closes_on_error = "ClientExec.execute",
};

// The first match wins.
inline constexpr std::array kJavaClients{&kHttpClient4};

}  // namespace leasewatch
