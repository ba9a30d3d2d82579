#pragma once

// Small readings of a snapshot that several detectors and views share.

#include <functional>
#include <tuple>

#include "agent/diagnose/judged.h"

namespace leasewatch {

using RouteNames = std::tuple<std::string_view, std::string_view, std::string_view>;
inline RouteNames names_of(const Pool& pool, const Route& route) { return {route.name, pool.name, pool.client}; }

// The pool's own word, as it is where the finding's lease was taken or its pool was made.
inline std::string_view say(const Finding& finding, Word word) {
  return finding.grounds.description->say(word, finding.stack, finding.grounds.made_at);
}
inline constexpr PerEnum<Timeout, Word> kTimeoutWords{{Word::lease_timeout, Word::connect_timeout, Word::read_timeout}};

std::optional<Location> site_location(const Stack& stack);

// Orders sites by where they are, so that two stacks through one line are one site. No site comes first.
struct BySiteLocation {
  bool operator()(const Frame* a, const Frame* b) const {
    return a != b && b != nullptr && (a == nullptr || a->location < b->location);
  }
};

inline bool same_site(const Frame* a, const Frame* b) {
  return a == b || (a != nullptr && b != nullptr && a->location == b->location);
}

inline bool is_connecting(const Lease& lease) {
  return lease.phase == Phase::connecting || lease.phase == Phase::handshake;
}
inline bool is_blocked_on_socket(const Lease& lease) {
  return lease.activity == Activity::reading || lease.activity == Activity::writing;
}
inline bool awaits_response(const Lease& lease) {
  return lease.phase == Phase::sending && lease.activity == Activity::reading;
}

// "connecting", "awaiting response", "unread" and so on.
std::string_view phase_name(const Lease& lease);

// "5 s", "unlimited", "1 s to unlimited"; empty if unknown.
std::string describe_timeout(TimeoutRange range);
void widen(TimeoutRange& range, TimeoutRange other);

// The route's counts over the last so many seconds that its process ran.
Counts recent_counts(const Process& process, const Route& route, uint32_t seconds);
void add_counts(Counts& total, const Interval& interval);

// The stack whose site weighs most among the samples, or null if none weighs anything.
Stack heaviest_site(std::span<const JudgedRoute* const> routes,
                    const std::function<uint64_t(const SiteHistory&)>& weight);

// ", 7 callers waiting, 31 timed out", or nothing. Adds both to the evidence.
std::string note_victims(Finding& finding, std::span<const JudgedRoute* const> routes);

// The smaller of the route's limit and its pool's. 0 if there is neither.
uint64_t limit_of(const Pool& pool, const Route& route);

// What most of these holders were doing at their last look. Null if none has had one.
const Work* commonest_work(const Holders& holders);

// Both in milliseconds. The first is the mean over the fewest of the latest seconds that hold a few releases.
std::optional<Millis> latest_hold(const Process& process, const Route& route);
std::optional<Millis> hold_norm(const Route& route);
bool is_above_norm(const Route& route, double hold_ms);

// "12 ms", or "under 1 ms".
std::string describe_span(Millis span);

Millis least(const Holders& holders, Millis Lease::* span);

// The holders by phase. Adds that to the evidence.
Tally note_phases(Finding& finding, const Holders& holders);

// "3 of 20 slots", or "3 leases" where there is no limit.
std::string slots(uint64_t count, uint64_t limit);

// A sentence on the holders' sockets, with a leading space; nothing without the kernel. Adds them to the evidence.
std::string note_sockets(Finding& finding, const Holders& holders);

// Why a finding has no site, with a leading space; nothing if it has one.
std::string_view note_missing_site(const Finding& finding, bool adopted = false);

// "CLOSE_WAIT", or "CLOSE_WAIT (3) and ESTABLISHED (1)".
std::string describe_tally(const Tally& tally);

}  // namespace leasewatch
