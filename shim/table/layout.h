#pragma once

// The lease table: a sealed memfd that one process writes and any number of agents read. All zeros is an empty table,
// and a page costs memory only once it is used. A change to these records needs a new kVersion. A new client, runtime,
// count, outcome or mark does not.

#include <bit>

#include "shim/table/cell.h"
#include "shim/table/vocabulary.h"

namespace leasewatch::table {

inline constexpr const char* kMemfdName = "leasewatch";
inline constexpr uint64_t kMagic = 0x656c'6261'7477'6c00;
inline constexpr uint32_t kVersion = 2;

// Under `leasewatch run`: "NAME:TOKEN", an abstract Unix socket that takes the memfd along with that token.
inline constexpr const char* kHandoffVariable = "LEASEWATCH_HANDOFF";

inline constexpr uint32_t kMaxMakers = 4096;
inline constexpr uint32_t kMaxPools = 4096;
inline constexpr uint32_t kMaxRoutes = 8192;
inline constexpr uint32_t kMaxLeases = 65536;
inline constexpr uint32_t kMaxSites = 16384;
inline constexpr uint32_t kMaxFrames = 262144;
inline constexpr uint32_t kMaxStackDepth = 256;
inline constexpr uint32_t kTextBytes = 4U << 20;
inline constexpr uint32_t kMaxTextLength = 511;
inline constexpr uint32_t kMaxUnseen = 32;
inline constexpr uint32_t kMaxAdapters = 1024;
inline constexpr uint32_t kMaxFacts = 8192;
inline constexpr uint32_t kRecentLooks = 4096;
inline constexpr uint32_t kMaxIdleSockets = 16384;
inline constexpr uint32_t kRecentSockets = 32768;
inline constexpr uint32_t kHistoryLength = 60;
inline constexpr Millis kIntervalMs = 1000;
inline constexpr uint32_t kIntervalsPerMinute = 60;
inline constexpr uint32_t kMinutesKept = 11;  // ten, and the one under way

// Not a bool, which has values that are undefined to read.
using Switch = Cell<uint8_t>;

// Indexes into the table's arrays. Index 0 of each is unused and means "none".
using TextId = uint32_t;
using StackId = uint32_t;  // the innermost frame
using MakerId = uint32_t;
using SiteId = uint32_t;
using AdapterId = uint32_t;

// The records of routes and pools are reused, so their ids are an index and, above it, a generation.
using RouteId = uint32_t;
using PoolRecordId = uint32_t;
// What an adapter knows a pool by, whether or not it has a record at the moment.
using PoolId = uint32_t;

// The id of the next generation, in an array of this size. Java holds ids as positive ints.
constexpr uint32_t next_id(uint32_t id, uint32_t slots) { return (id + slots) & INT32_MAX; }

// A record's id is 0 while it is free or being rewritten. A reader that finds the same id before and after has read
// one record.
inline void withdraw(Cell<uint32_t>& id) {
  id.set(0);
  std::atomic_thread_fence(std::memory_order_release);
}

// Stacks share their outer frames. A native frame has no function: `file` is its module and `line` an offset in it.
struct Frame {
  Cell<StackId> caller;  // always lower than this frame's own id
  Cell<TextId> function;
  Cell<TextId> file;
  Cell<uint32_t> line;
  Cell<Runtime> runtime;
};

// One line of a description; see description.h. A long value goes on in the next fact, under the same key.
struct Fact {
  Cell<AdapterId> adapter;  // 0: it is about the whole process
  Cell<TextId> key;
  Cell<TextId> value;
};

enum class PoolState : uint8_t { open, closed, gone };

// All the pools of one client that one stack has made.
struct Maker {
  Cell<TextId> client;
  Cell<AdapterId> adapter;
  Cell<StackId> made_at;
  Cell<uint64_t> made;
  Cell<uint64_t> ended;
  Cell<Millis> lived_ms;  // in all, of those that ended
  Cell<Millis> last_made_ms;
  Cell<uint64_t> forgotten_leases;  // on routes that no longer have a record
};

struct alignas(64) Pool {
  // Many pools have one route, and this way its leases need no second count.
  Cell<RouteId> first_route;
  Cell<uint32_t> leased_on_later_routes;
  Cell<uint32_t> limit;  // 0: none, or unknown
  Cell<PoolRecordId> id;
  Cell<MakerId> maker;
  Cell<StackId> closed_at;
  Cell<PoolState> state;
  Switch incomplete;     // some of its leases went unrecorded
  Cell<Millis> made_ms;  // 0 if it has been without a record since
  Cell<Millis> ended_ms;
  Cell<Millis> contended_ms;  // when callers were last seen to queue on its total
};

// One second of a route, counted in time that the process ran. Seconds in which nothing happened are left out.
struct Interval {
  Cell<uint32_t> number;  // from 1; 0 while being rewritten
  Switch paused;          // the process stood still for part of it
  std::array<Cell<uint16_t>, kAgeSteps.size()> holders_older_than;
  Cell<uint32_t> peak_leased;
  Cell<uint32_t> peak_demand;
  Cell<Millis> ended_ms;
  Counters<Cell<uint32_t>> counts;
};

struct Minute {
  Cell<uint32_t> number;  // from 1
  Counters<Cell<uint32_t>> counts;
};
constexpr uint32_t minute_of(uint32_t interval) { return interval / kIntervalsPerMinute + 1; }

struct History {
  std::array<Minute, kMinutesKept> minutes;
  std::array<Interval, kHistoryLength> seconds;
};

struct Occupancy {
  uint32_t leased;
  uint32_t waiting;
};

// A route's occupancy and its generation share a word, so a caller counts itself in and checks its id in one step.
inline constexpr uint64_t kOneLeased = 1;
inline constexpr uint64_t kOneWaiting = uint64_t{1} << 20;
inline constexpr uint64_t kOneGeneration = uint64_t{1} << 40;
constexpr Occupancy occupancy_in(uint64_t word) {
  return {static_cast<uint32_t>(word % kOneWaiting), static_cast<uint32_t>(word % kOneGeneration / kOneWaiting)};
}
constexpr uint32_t generation_in(uint64_t word) { return static_cast<uint32_t>(word / kOneGeneration); }
constexpr bool is_generation_of(RouteId route, uint64_t word) { return generation_in(word) == route / kMaxRoutes; }
constexpr uint64_t vacant_word(RouteId route) { return route / kMaxRoutes * kOneGeneration; }

struct TimeoutRange {
  Cell<uint32_t> shortest;
  Cell<uint32_t> longest;
};

struct StatusCount {
  Cell<uint32_t> status;
  Cell<uint32_t> count;
};

// The connects of a pool that opens a connection before it grants it.
struct Connects {
  Cell<uint32_t> under_way;
  Cell<TextId> error;       // of the last that failed: its class and code
  Cell<Millis> stalled_ms;  // since when some have been under way, and none has ended
  Cell<Millis> failed_ms;
  Cell<Millis> succeeded_ms;
};

struct RouteSlot {
  Cell<uint64_t> occupancy;
  Cell<RouteId> id;
};

// What starts from zero when a slot goes to another route.
struct RouteRecord {
  Cell<PoolRecordId> pool;
  Cell<uint32_t> limit;        // 0: none, or unknown
  Cell<uint32_t> peak_leased;  // since the last tick
  Cell<uint32_t> peak_demand;
  Cell<uint32_t> slow_after_ms;  // 0 until there is a norm
  Switch wants_stacks;           // a lease was lost here with no stack
  Switch wants_sample;
  Switch flooded;        // too busy for every lease to have a stack
  Switch default_limit;  // the limit is the client's default
  PerEnum<Timeout, TimeoutRange> timeouts;
  // The commonest events take one count each and not several; total_of() and the reader add them in.
  Cell<uint64_t> quick_grants;  // in the first bucket of waits
  Cell<uint64_t> quick_reuses;  // in the first bucket of holds, with no stack
  Cell<uint64_t> stacks_skipped;
  Counters<Cell<uint64_t>> counts;
  std::array<Cell<uint64_t>, kBuckets> waits;
  std::array<Cell<uint64_t>, kBuckets> holds;
  std::array<StatusCount, 8> discard_statuses;
  Cell<uint32_t> shortest_stale_idle_ms;  // how long connections had been idle when reuse failed, and when it worked
  Cell<uint32_t> longest_good_idle_ms;
  Cell<uint32_t> norm_us;       // of responses
  Cell<uint32_t> hold_norm_us;  // 0 until there is one
  Cell<Millis> contended_ms;    // when callers were last seen to queue
  Connects connects;
  std::array<Cell<uint32_t>, kMarkSlots> returned_with;  // leases that came back, by mark
  Cell<uint32_t> orphans;                                // leases that have ended, and stay as evidence
  Cell<uint32_t> taken_back;                             // of those
  Cell<uint32_t> idle;
  Cell<uint32_t> lost_by_library;
  Cell<uint32_t> intervals;  // written so far
  Cell<Millis> active_ms;    // when a tick last found it in use
  Cell<uint64_t> calls_at_tick;
  std::array<Cell<char>, kMaxTextLength + 1> name;
};

struct alignas(64) Route : RouteSlot, RouteRecord {};

// What is known of the leases that one stack took on one route and gave back. Samples, not exact counts.
struct Site {
  Cell<RouteId> route;  // 0 while it is free
  Cell<StackId> stack;
  Cell<uint32_t> quick_responses;
  Cell<uint32_t> queued;
  Cell<uint32_t> longest_silence_ms;  // that ended with data
  std::array<Cell<uint32_t>, kOutcomeSlots> outcomes;
};

// The part of a lease that changes in one atomic step.
struct LeaseState {
  enum Flag : uint8_t {
    kQueued = 1,
    kHasStack = 2,
    kLeaked = 4,
    kOrphaned = 8,     // its pool is closed or gone, and no longer counts it
    kEndedIdle = 16,   // the process ended with it in the caller's hands, and nobody reading
    kAdopted = 32,     // it was out before the shim came, so its age is a lower bound
    kEstimated = 64,   // the client does not say when the wait ended
    kTakenBack = 128,  // orphaned because its slot went back without its caller; `discard_reason` says how
  };

  uint32_t generation;
  uint16_t status;
  Phase phase;
  uint8_t flags;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool in_callers_hands() const { return phase == Phase::granted || phase == Phase::responded; }
};

// What one look at a holder found.
struct Busy {
  Cell<StackId> stack;
  Cell<RouteId> waits_on;  // with Doing::other_pool
  Cell<Doing> doing;
  Switch socket_seen;  // so `doing` would be own_connection if it were blocked on that
  Switch unread;       // data waits on its socket
  Switch moved;        // to another thread than the one that took the lease
  Switch threadless;   // it is a task that is on no thread, or cannot get one
};

// The latest looks, in a ring. They are spread evenly over time and holders, so their shares are shares of hold time.
struct Look {
  Cell<uint32_t> interval;  // 0 while being rewritten
  Cell<RouteId> route;
  Cell<StackId> taken_at;
  Switch contended;  // taken because callers queued, and not because the lease was old
  Busy busy;
};

// Written by the ticker alone, and valid while `generation` is the lease's. Durations count only while the process
// runs.
struct Observation {
  Cell<uint32_t> generation;
  Cell<StackId> stack;
  Cell<SiteId> site;
  Cell<uint32_t> held_ms;
  Cell<uint32_t> silent_ms;         // since the last progress
  Cell<uint32_t> idle_ms;           // since the last progress, reader or writer
  Cell<uint32_t> thread_waited_ms;  // the part of idle_ms that its thread spent waiting on the same pool
  Cell<StackId> thread_waited_at;
  Cell<uint32_t> looks;
  Cell<uint32_t> looked_at_ms;  // held_ms at the last look
  Busy busy;
  Cell<Phase> phase;  // that the durations are about; a grant starts them again
  Cell<Activity> activity;
  Cell<Consumed> consumed;
  std::array<Cell<char>, 46> thread_name;
};

struct alignas(64) Lease {
  Cell<uint64_t> state;
  Cell<RouteId> route;
  Cell<uint32_t> next_free;
  Cell<Millis> since_ms;  // of the wait, and then of the grant
  Cell<uint64_t> thread;
  Cell<uint64_t> cookie;
  PerEnum<Timeout, Cell<uint32_t>> timeouts;
  Cell<uint32_t> step_ms;      // from the grant to the start of the connect or request; then the response time
  Cell<uint32_t> was_idle_ms;  // one more than how long its connection had been idle; 0 for a new one
  Cell<Outcome> discard_reason;
  Cell<uint8_t> stack_account;
  Cell<uint16_t> marks;
  Observation seen;
};

// A socket cookie and its route in one word, so that they are read together. Only the low part of the id fits.
inline constexpr uint32_t kSocketRoutes = 1U << 24;
inline uint64_t routed_socket(uint64_t cookie, RouteId route) { return cookie * kSocketRoutes + route % kSocketRoutes; }
inline uint64_t cookie_of(uint64_t routed_socket) { return routed_socket / kSocketRoutes; }
inline RouteId route_of(uint64_t routed_socket) { return routed_socket % kSocketRoutes; }

struct Unseen {
  Cell<TextId> client;  // 0: taken back
  Cell<TextId> reason;
};

struct Header {
  Cell<uint64_t> magic;  // written last
  Cell<uint32_t> version;
  Cell<TextId> service;
  Cell<Millis> now_ms;   // of the last tick
  Cell<Millis> wall_ms;  // the same moment, since 1970
  Cell<uint32_t> interval;
  std::array<Cell<uint64_t>, kDroppedSlots> dropped_by_kind;

  // How much of each array is in use. A record is complete before its count is published, or else has no id yet.
  Cell<uint32_t> pools, routes, leases, sites, frames, text_bytes, unseen, facts, idle_sockets, makers;
  Cell<uint64_t> sockets_bound;
  Cell<uint64_t> looks;

  Cell<uint64_t>& dropped(Dropped what) { return dropped_by_kind[static_cast<size_t>(what)]; }
  const Cell<uint64_t>& dropped(Dropped what) const { return dropped_by_kind[static_cast<size_t>(what)]; }
};

// The sums of the routes whose records have been given up.
struct Forgotten {
  Counters<Cell<uint64_t>> counts;
  std::array<Cell<uint64_t>, kBuckets> waits;
  std::array<Cell<uint64_t>, kBuckets> holds;
  Cell<uint64_t> stacks_skipped;
};

struct Head {
  Header header;
  Forgotten forgotten;
  std::array<Unseen, kMaxUnseen> unseen;
  std::array<Fact, kMaxFacts> facts;
  std::array<Look, kRecentLooks> looks;
  std::array<Cell<uint64_t>, kMaxIdleSockets> idle_sockets;
  std::array<Cell<uint64_t>, kRecentSockets> recent_sockets;  // a ring, for sockets that close between two reads
};

struct Table : Head {
  std::array<Maker, kMaxMakers> makers;
  std::array<Pool, kMaxPools> pools;
  std::array<Route, kMaxRoutes> routes;
  std::array<Lease, kMaxLeases> leases;
  std::array<Site, kMaxSites> sites;
  std::array<Frame, kMaxFrames> frames;
  std::array<Cell<char>, kTextBytes> text;  // strings that end in a zero byte
  std::array<History, kMaxRoutes> histories;
};

inline LeaseState state_of(const Lease& lease) { return std::bit_cast<LeaseState>(lease.state.acquire()); }
inline uint64_t total_of(const Route& route, size_t counter) {
  const Cell<uint64_t>& count = route.counts[counter];
  if (&count == &route.counts[Count::grants]) return count.get() + route.quick_grants.get();
  return count.get() + (&count == &route.counts[Outcome::reused] ? route.quick_reuses.get() : 0);
}
inline uint64_t calls_granted(const Route& route) { return total_of(route, static_cast<size_t>(Count::grants)); }
inline uint64_t calls_of(const Route& route) {
  uint64_t calls = calls_granted(route);
  for (const Count failure :
       {Count::wait_timeouts, Count::wait_failures, Count::closed_pool_calls, Count::connect_errors})
    calls += route.counts[failure].get();
  return calls;
}
inline Occupancy occupancy_of(const Route& route) { return occupancy_in(route.occupancy.get()); }

}  // namespace leasewatch::table
