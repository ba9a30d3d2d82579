#pragma once

// One process at one moment, as plain values. This is all that diagnosis sees.

#include <map>
#include <optional>

#include "agent/snapshot/description.h"
#include "agent/snapshot/kernel_facts.h"

namespace leasewatch {

using Counts = Counters<uint64_t>;
using Histogram = std::array<uint64_t, kBuckets>;

// What a look at a holder found, as the shim saw it.
struct Busy {
  Stack stack;
  Doing doing = Doing::running;
  uint32_t waits_on = 0;  // the id of a route of the same process
  bool socket_seen = false;
  bool unread = false;
  bool moved = false;
  bool threadless = false;
};

struct Look {
  uint32_t interval = 0;
  bool contended = false;  // taken because callers queued, and not because the lease was old
  Stack taken_at;
  Busy busy;
};

// A holder or a waiter.
struct Lease {
  uint64_t id = 0;
  Phase phase = Phase::granted;
  Activity activity = Activity::unknown;
  Consumed consumed = Consumed::unknown;
  uint16_t status = 0;
  bool leaked = false;
  bool orphaned = false;    // its pool is closed or gone
  bool ended_idle = false;  // the process ended with nobody using it
  bool adopted = false;     // out before the shim came, so its site is unknown and its age a lower bound
  bool estimated = false;   // the client does not say when a wait ends
  Millis since_ms = 0;      // of the grant, or of a waiter's wait
  Millis age_ms = 0;
  // These count only time in which the process ran.
  Millis held_ms = 0;
  Millis silent_ms = 0;
  Millis idle_ms = 0;
  Millis thread_waited_ms = 0;
  Stack thread_waited_at;
  Stack stack;
  uint64_t thread = 0;
  std::string thread_name;
  PerEnum<Timeout, uint32_t> timeouts{};
  uint64_t cookie = 0;
  std::optional<SocketFacts> socket;
  std::optional<Busy> busy;  // at the last look
  Millis looked_at_ms = 0;   // held_ms at that time
  uint16_t marks = 0;
  std::optional<Outcome> taken_back;  // it is orphaned because its slot went back without its caller, this way

  bool in_callers_hands() const { return phase == Phase::granted || phase == Phase::responded; }
};

struct IdleSocket {
  uint64_t cookie = 0;
  std::optional<SocketFacts> socket;
};

// One second in which something happened on a route.
struct Interval {
  uint32_t number = 0;
  bool paused = false;
  Millis ended_ms = 0;
  uint32_t peak_leased = 0;
  uint32_t peak_demand = 0;
  std::array<uint32_t, kAgeSteps.size()> holders_older_than{};
  Counters<uint32_t> counts{};
};

// Samples of the leases that one stack took and gave back.
struct SiteHistory {
  Stack stack;
  uint32_t quick_responses = 0;
  uint32_t queued = 0;
  Millis longest_silence_ms = 0;
  Counters<uint32_t> outcomes{};
};

struct TimeoutRange {
  uint32_t shortest = kTimeoutUnknown;
  uint32_t longest = kTimeoutUnknown;
};

// The connects of a pool that opens a connection before it grants it.
struct Connects {
  uint32_t under_way = 0;
  std::string error;      // the class and code of the last failure
  Millis stalled_ms = 0;  // these three are times on the process's clock
  Millis failed_ms = 0;
  Millis succeeded_ms = 0;
};

struct Route {
  uint32_t id = 0;  // a record that is reused has a new one
  std::string name;
  uint32_t limit = 0;  // 0: none
  bool default_limit = false;
  uint32_t leased = 0;
  uint32_t idle = 0;
  uint32_t lost_by_library = 0;
  uint64_t stacks_skipped = 0;
  Counts counts{};
  Histogram waits{};
  Histogram holds{};
  PerEnum<Timeout, TimeoutRange> timeouts{};
  std::map<uint32_t, uint64_t> discard_statuses;
  uint32_t norm_us = 0;
  uint32_t slow_after_ms = 0;
  Millis shortest_stale_idle_ms = 0;
  Millis longest_good_idle_ms = 0;
  std::vector<Lease> holders;
  std::vector<Lease> waiters;     // not those that are only passing through to a free slot
  std::vector<Interval> history;  // oldest first
  std::vector<SiteHistory> sites;
  std::vector<IdleSocket> idle_sockets;
  std::vector<uint64_t> new_cookies;  // sockets bound since the last read
  std::optional<SocketCounts> socket_counts;
  uint32_t hold_norm_us = 0;  // 0: none yet
  Connects connects;
  PerEnum<Mark, uint32_t> returned_with{};
  std::vector<Look> looks;    // oldest first
  Counts last_ten_minutes{};  // zeros where `history` was not read
};

// Calls visit(facts, leased) for each socket of the route that the kernel knows to be open.
void each_open_socket(const Route& route, auto visit) {
  for (const Lease& lease : route.holders) {
    if (lease.socket && !lease.socket->closed && !lease.taken_back) visit(*lease.socket, true);
  }
  for (const IdleSocket& idle : route.idle_sockets) {
    if (idle.socket && !idle.socket->closed) visit(*idle.socket, false);
  }
}

struct Pool {
  std::string name;
  std::string client;
  Stack made_at;
  Stack closed_at;
  uint32_t limit = 0;  // 0: none
  uint32_t leased = 0;
  bool open = true;
  // Over the pools that one stack made, these add up to all that it ever made, listed or not.
  uint64_t instances = 1;
  Millis last_made_ms = 0;
  std::vector<Route> routes;
  std::shared_ptr<const Description> description = Description::general();
  Millis made_ms = 0;   // 0: unknown
  Millis ended_ms = 0;  // when it was closed or found gone
  // These add up as `instances` does.
  uint64_t ended_instances = 0;
  Millis ended_lived_ms = 0;      // the sum of their lives
  uint64_t forgotten_leases = 0;  // granted on routes that are no longer listed
};

// The sums of all the routes that a process once had and no longer lists, whether or not any read saw them.
struct Forgotten {
  Counts counts{};
  Histogram waits{};
  Histogram holds{};
};

struct UnseenClient {
  std::string client;
  std::string reason;
};

struct Process {
  uint64_t key = 0;  // never reused, unlike the pid
  int pid = 0;
  std::string service;
  std::map<std::string, std::string> labels;  // namespace, pod and container, in a pod
  bool exited = false;
  Millis now_ms = 0;
  uint32_t interval = 0;  // the number of the present one
  std::vector<Pool> pools;
  std::vector<UnseenClient> unseen;
  std::map<std::string_view, uint64_t> dropped;
  Millis wall_ms = 0;          // `now_ms`, since 1970
  std::vector<Peer> peers;     // its outgoing sockets that no known pool owns
  bool kernel_only = false;    // it has no table, and only its sockets are known
  double throttled_share = 0;  // of the last few seconds, in which its cgroup had run out of CPU time
  Forgotten forgotten;
};

}  // namespace leasewatch
