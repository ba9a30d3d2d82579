#include "agent/diagnose/advice.h"

#include <algorithm>

namespace leasewatch {
namespace {

constexpr ClientAdvice kHttpClient4{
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

// For a pool that reports through the C API.
constexpr ClientAdvice kAnyClient{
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
constexpr std::array kClients{&kHttpClient4, &kAnyClient};

}  // namespace

const ClientAdvice& advice_for(std::string_view client) {
  return **std::ranges::find_if(kClients, [&](const ClientAdvice* one) { return client.starts_with(one->client); });
}

}  // namespace leasewatch
