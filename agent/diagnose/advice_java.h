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

inline constexpr ClientAdvice kHttpClient42{
    .client = "httpclient (4.2 API)",
    .return_lease =
        "consume the entity (EntityUtils.consume) or abort the request on every path, or use a ResponseHandler",
    .evictor = kHttpClient4.evictor,
    .route_limit = "setDefaultMaxPerRoute",
    .pool_limit = "setMaxTotal",
    .timeouts = {{"ClientPNames.CONN_MANAGER_TIMEOUT", "HttpConnectionParams.setConnectionTimeout",
                  "HttpConnectionParams.setSoTimeout"}},
    .keep_connection = "read the body to its end (EntityUtils.consume) before releasing the connection",
    .outlive_peer = "closeIdleConnections or a keep-alive strategy",
    .library_fix = kHttpClient4.library_fix,
};

inline constexpr ClientAdvice kHttpClient5{
    .client = "httpclient5",
    .return_lease = "close the response on every path (try-with-resources), or pass an HttpClientResponseHandler",
    .evictor = kHttpClient4.evictor,
    .route_limit = "setMaxConnPerRoute or setDefaultMaxPerRoute",
    .pool_limit = "setMaxConnTotal or setMaxTotal",
    .timeouts = {{"RequestConfig's connectionRequestTimeout", "ConnectionConfig's connectTimeout",
                  "RequestConfig's responseTimeout"}},
    .keep_connection =
        "close the response with close(), which from HttpClient 5.2 drains the body and keeps the connection, and not "
        "with CloseMode.IMMEDIATE",
    .outlive_peer = "evictIdleConnections, or validate sooner with ConnectionConfig's validateAfterInactivity",
    .library_fix = "upgrade HttpCore to 5.4.3 or later, which mends the race between a grant and a timeout",
    .closes_on_error = "ClientExec.execute",
};

// Before 5.2 there is no ConnectionConfig, and closing a response does not drain it.
constexpr ClientAdvice early_httpclient5(std::string_view client) {
  ClientAdvice advice = kHttpClient5;
  advice.client = client;
  advice.timeouts[Timeout::connect] = "RequestConfig's connectTimeout";
  advice.keep_connection =
      "read the body to its end first (EntityUtils.consume): before HttpClient 5.2, closing an unread response "
      "discards its connection";
  advice.outlive_peer = "evictIdleConnections, or validate sooner with setValidateAfterInactivity";
  return advice;
}
inline constexpr ClientAdvice kHttpClient50 = early_httpclient5("httpclient5 5.0");
inline constexpr ClientAdvice kHttpClient51 = early_httpclient5("httpclient5 5.1");

inline constexpr std::string_view kFinishExchange =
    "let the response consumer take the whole body, or cancel the request's future, on every path";

inline constexpr ClientAdvice kHttpClient5Async{
    .client = "httpclient5-async",
    .return_lease = kFinishExchange,
    .evictor = kHttpClient4.evictor,
    .route_limit = kHttpClient5.route_limit,
    .pool_limit = kHttpClient5.pool_limit,
    .timeouts = {{"RequestConfig's connectionRequestTimeout",
                  "ConnectionConfig's connectTimeout (RequestConfig's before 5.2)", "RequestConfig's responseTimeout"}},
    .keep_connection =
        "let the response consumer take the whole body, and check that the server keeps connections alive",
    .outlive_peer = "evictIdleConnections or validateAfterInactivity",
    .library_fix = kHttpClient5.library_fix,
};

inline constexpr ClientAdvice kHttpAsyncClient4{
    .client = "httpasyncclient",
    .return_lease = kFinishExchange,
    .evictor = kHttpClient4.evictor,
    .route_limit = kHttpClient4.route_limit,
    .pool_limit = kHttpClient4.pool_limit,
    .timeouts = kHttpClient4.timeouts,
    .keep_connection = "let the response consumer take the whole body",
    .outlive_peer = "closeIdleConnections or a keep-alive strategy",
    .library_fix = "upgrade HttpAsyncClient and HttpCore",
};

inline constexpr ClientAdvice kHikariCp{
    .client = "hikaricp",
    .return_lease = "close the Connection on every path (try-with-resources)",
    .evictor = "maxLifetime and idleTimeout do not help: neither touches a connection that is in use.",
    .route_limit = "maximumPoolSize",
    .pool_limit = "maximumPoolSize",
    .timeouts = {{"connectionTimeout", "the driver's connect timeout", "the driver's socket timeout"}},
    .keep_connection = "find the SQLException that makes the pool evict them",
    .outlive_peer = "maxLifetime or keepaliveTime",
    .library_fix = "upgrade HikariCP",
};

// The first match wins.
inline constexpr std::array kJavaClients{&kHttpClient5Async, &kHttpClient50, &kHttpClient51,     &kHttpClient5,
                                         &kHttpClient42,     &kHttpClient4,  &kHttpAsyncClient4, &kHikariCp};

}  // namespace leasewatch
