#pragma once

// The terms that the shim records in and the agent diagnoses in.

#include <array>
#include <cstddef>
#include <cstdint>

namespace leasewatch {

// An array with one element per value of an enum that ends in `size`.
template <class Enum, class T>
struct PerEnum : std::array<T, static_cast<size_t>(Enum::size)> {
  using Base = std::array<T, static_cast<size_t>(Enum::size)>;
  using Base::operator[];
  constexpr T& operator[](Enum key) { return Base::operator[](static_cast<size_t>(key)); }
  constexpr const T& operator[](Enum key) const { return Base::operator[](static_cast<size_t>(key)); }
};

// Milliseconds on the service's monotonic clock.
using Millis = int64_t;

enum class Phase : uint8_t {
  free,
  waiting,
  granted,  // in the caller's hands, with no request under way
  connecting,
  handshake,
  sending,    // from the start of a request to its response head
  responded,  // in the caller's hands, with a response
  failed,     // the request threw, and the client is about to give the lease back
  size,
};

// What a look from the side found a holder doing.
enum class Activity : uint8_t { unknown, idle, reading, writing, size };

// What a holder's thread or task is doing. The agent tells `closing` from its stack.
enum class Doing : uint8_t { running, own_connection, other_pool, network, lock, sleep, closing, gone, size };

// How much of the response the caller has taken.
enum class Consumed : uint8_t { unknown, nothing, part, size };

// A route's counters. Those from `reused` on are the outcomes of a release.
enum class Count : uint8_t {
  grants,
  wait_ms,
  wait_timeouts,
  queued,           // callers that found no free slot
  queued_on_total,  // of those, the ones stopped by the pool's total and not by the route's limit
  queued_ms,
  hold_ms,
  responses,
  response_ms,
  slow_responses,  // several times the norm
  retries,
  leaked,
  closed_pool_calls,
  reused,
  closed_unread,
  aborted,
  server_close,
  io_error,
  stale,  // a reused connection failed at once, before any response
  connect_failed,
  connect_timeout,
  pool_closed,
  discarded,  // for a reason that the client does not give
  size,
};
using Outcome = Count;
inline constexpr auto kFirstOutcome = static_cast<size_t>(Count::reused);

enum class Timeout : uint8_t { lease, connect, read, size };
// Timeouts are milliseconds, or one of these.
inline constexpr uint32_t kTimeoutUnknown = 0;
inline constexpr uint32_t kTimeoutUnlimited = UINT32_MAX;

// What the shim could not record.
enum class Dropped : uint8_t { leases, routes, pools, stacks, sites, hook_faults, size };

// Upper bounds of the wait and hold histograms. One more bucket takes the rest.
inline constexpr std::array<Millis, 13> kBucketBounds{10,   25,   50,    100,   250,   500,   1000,
                                                      2500, 5000, 10000, 30000, 60000, 300000};
inline constexpr size_t kBuckets = kBucketBounds.size() + 1;

// The history counts the holders that are at least this old.
inline constexpr std::array<Millis, 7> kAgeSteps{500, 1000, 2000, 4000, 8000, 16000, 32000};

}  // namespace leasewatch
