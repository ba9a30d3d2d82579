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

// Which kind of code a frame is.
enum class Runtime : uint8_t { native, jvm, python, size };

// What a route counts.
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
  wait_failures,       // waits that ended with neither a slot nor a timeout
  connect_errors,      // of connects that the pool makes before it grants
  unmatched_connects,  // connections opened while idle ones were there, which the pool would not use for that caller
  size,
};

// How a lease ended.
enum class Outcome : uint8_t {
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
  overflow,   // the pool had no room to keep the connection
  collected,  // the caller lost it, and the garbage collector gave it back
  expired,    // the pool took it back because of its age
  reclaimed,  // by `leasewatch reclaim`
  size,
};

// The table has room for values that these enums have yet to gain. An agent that does not know an outcome takes it as
// `discarded`.
inline constexpr size_t kFirstOutcome = 20;
inline constexpr size_t kOutcomeSlots = 20;
static_assert(static_cast<size_t>(Count::size) <= kFirstOutcome && static_cast<size_t>(Outcome::size) <= kOutcomeSlots);

// One value for each count, and then one for each outcome.
template <class T>
struct Counters : std::array<T, kFirstOutcome + kOutcomeSlots> {
  using Base = std::array<T, kFirstOutcome + kOutcomeSlots>;
  using Base::operator[];
  constexpr T& operator[](Count key) { return Base::operator[](static_cast<size_t>(key)); }
  constexpr const T& operator[](Count key) const { return Base::operator[](static_cast<size_t>(key)); }
  constexpr T& operator[](Outcome key) { return Base::operator[](kFirstOutcome + static_cast<size_t>(key)); }
  constexpr const T& operator[](Outcome key) const {
    return Base::operator[](kFirstOutcome + static_cast<size_t>(key));
  }
};

template <class T>
constexpr uint64_t releases_in(const Counters<T>& counts) {
  uint64_t total = 0;
  for (size_t outcome = kFirstOutcome; outcome < counts.size(); ++outcome) total += counts[outcome];
  return total;
}

// What sets one lease apart from others, so that the lost ones can be compared with the rest.
enum class Mark : uint8_t {
  examined,  // the adapter looked for the other marks, so a missing one means something
  compressed,
  chunked,
  interrupted,   // its thread was, when the response came
  close_failed,  // inside the library
  size,
};
inline constexpr size_t kMarkSlots = 16;
constexpr uint16_t bit_of(Mark mark) { return static_cast<uint16_t>(1U << static_cast<unsigned>(mark)); }

enum class Timeout : uint8_t { lease, connect, read, size };
// Timeouts are milliseconds, or one of these.
inline constexpr uint32_t kTimeoutUnknown = 0;
inline constexpr uint32_t kTimeoutUnlimited = UINT32_MAX;

// Slow is several times the norm, provided that the difference is more than scheduling noise.
constexpr double slow_after(double norm_ms) { return norm_ms * 3 > 200 ? norm_ms * 4 : norm_ms + 200; }

// A caller that found a free slot and is still waiting after this long has lost it, or waits for a connect.
inline constexpr Millis kWaitingAfterMs = 250;

// What the shim could not record.
enum class Dropped : uint8_t {
  leases,
  routes,
  pools,
  stacks,
  sites,
  hook_faults,
  collections,  // asked for, to prove leaks, and ignored by the runtime
  descriptions,
  size,
};
inline constexpr size_t kDroppedSlots = 16;

// Upper bounds of the wait and hold histograms. One more bucket takes the rest.
inline constexpr std::array<Millis, 13> kBucketBounds{10,   25,   50,    100,   250,   500,   1000,
                                                      2500, 5000, 10000, 30000, 60000, 300000};
inline constexpr size_t kBuckets = kBucketBounds.size() + 1;

// The history counts the holders that are at least this old.
inline constexpr std::array<Millis, 7> kAgeSteps{500, 1000, 2000, 4000, 8000, 16000, 32000};

}  // namespace leasewatch
