// The state of each route, whether or not anything is wrong with it.

#include <algorithm>
#include <ranges>
#include <utility>

#include "agent/diagnose/evidence.h"
#include "agent/model/summed_limit.h"
#include "agent/model/verdicts.h"

namespace leasewatch {
namespace {

constexpr size_t kThreadsNamed = 3;
constexpr size_t kMostHoldTimes = 10;
constexpr uint32_t kHoldTimeSeconds = 10;
constexpr uint32_t kTimelineSeconds = 60;
// A pool with no timer notices a deadline late, and a little lateness is only scheduling.
constexpr Millis kDeadlineGraceMs = 500;

using Timeouts = PerEnum<Timeout, TimeoutRange>;

std::map<std::string, std::string> describe_timeouts(const Timeouts& timeouts) {
  std::map<std::string, std::string> described;
  for (size_t which = 0; which < timeouts.size(); ++which) {
    if (timeouts[which].longest != kTimeoutUnknown)
      described.emplace(kTimeoutNames[which], describe_timeout(timeouts[which]));
  }
  return described;
}

class Grouper {
 public:
  void add(const Lease& lease, std::string_view phase, const Work* work = nullptr) {
    auto& [group, timeouts, works] = groups_[site_of(lease.stack)][{phase, lease.status}];
    if (work != nullptr) {
      size_t& seen = works[{work->doing, work->at != nullptr ? work->at->location : Location{}}];
      if (++seen >= std::ranges::max(works | std::views::values)) {
        group.doing = work->doing;
        group.busy_stack = work->stack;
        group.busy_at = work->at != nullptr ? std::optional(work->at->location) : std::nullopt;
      }
    }
    if (group.count++ == 0) {
      group.site = site_location(lease.stack);
      group.stack = lease.stack;
      group.phase = phase;
      if (lease.status != 0) group.status = lease.status;
      group.newest_ms = lease.age_ms;
    }
    group.oldest_ms = std::max(group.oldest_ms, lease.age_ms);
    group.newest_ms = std::min(group.newest_ms, lease.age_ms);
    group.before_attach = group.before_attach || lease.adopted;
    group.estimated = group.estimated || lease.estimated;
    const uint32_t deadline = lease.timeouts[Timeout::lease];
    if (lease.phase == Phase::waiting && deadline != kTimeoutUnknown && lease.held_ms > deadline + kDeadlineGraceMs)
      ++group.past_deadline;
    if (!lease.thread_name.empty() && group.threads.size() < kThreadsNamed &&
        std::ranges::find(group.threads, lease.thread_name) == group.threads.end()) {
      group.threads.push_back(lease.thread_name);
    }
    for (size_t which = 0; which < timeouts.size(); ++which)
      widen(timeouts[which], {lease.timeouts[which], lease.timeouts[which]});
    if (lease.socket) {
      ++group.sockets[std::string(lease.socket->state)];
      group.unread_bytes += lease.socket->unread_bytes;
    }
  }

  std::vector<LeaseGroup> take() {
    std::vector<LeaseGroup> groups;
    for (auto& [site, by_phase] : groups_) {
      for (auto& [phase, entry] : by_phase) {
        entry.group.timeouts = describe_timeouts(entry.timeouts);
        groups.push_back(std::move(entry.group));
      }
    }
    std::ranges::stable_sort(groups, std::greater{},
                             [](const LeaseGroup& group) { return std::pair(group.count, group.oldest_ms); });
    return groups;
  }

 private:
  struct Entry {
    LeaseGroup group;
    Timeouts timeouts{};
    std::map<std::pair<Doing, Location>, size_t> works;
  };
  using ByPhase = std::map<std::pair<std::string_view, int>, Entry>;
  std::map<const Frame*, ByPhase, BySiteLocation> groups_;
};

// A forged count, from each of a table's routes, must not overflow their sum.
int64_t summable(uint64_t count) { return static_cast<int64_t>(std::min(count, uint64_t{1} << 48)); }

template <class Enum>
void add_named(Tally& tally, const Names<Enum>& names, const PerEnum<Enum, uint64_t>& counts) {
  for (size_t index = 0; index < names.size(); ++index)
    tally[std::string(names[index])] += static_cast<int64_t>(counts[index]);
}

void add_sockets(SocketReport& report, const Route& route, const SocketCounts& counts) {
  add_named(report.connects, kConnectResultNames, counts.connects);
  add_named(report.closes, kClosedByNames, counts.closes);
  report.retransmits += counts.retransmits;
  each_open_socket(route, [&](const SocketFacts& socket, bool leased) {
    ++(leased ? report.leased : report.idle)[std::string(socket.state)];
    if (leased) report.unread_bytes += socket.unread_bytes;
  });
}

// The process has ended with this lease out, and nothing showed it to be either lost or in use.
bool is_unjudged(const Process& process, const Holder& holder) {
  if (!process.exited || holder.lease->leaked || was_left_at_exit(process, holder) || holder.is_in_use()) return false;
  if (holder.own_wait != nullptr && nesting_of(holder.lease->stack, holder.own_wait->stack) == Nesting::certain)
    return false;
  const bool moving = holder.lease->silent_ms == 0 && holder.lease->held_ms != 0;
  return !moving && (!holder.work || holder.work->presence != Presence::inside || holder.may_be_lost());
}

class RouteBuilder {
 public:
  void add(const Process& process, const JudgedRoute& judged, WorkReader& reader) {
    const Pool& pool = *judged.pool;
    const Route& route = *judged.route;
    report_.pool = pool.name;
    report_.client = pool.client;
    report_.route = route.name;
    status_ = std::max(status_, status_of(process, pool, route));
    add_limits(pool, route);
    add_counts(route);
    for (size_t which = 0; which < timeouts_.size(); ++which) widen(timeouts_[which], route.timeouts[which]);
    for (const Holder& holder : judged.holders) {
      const Lease& lease = *holder.lease;
      if (lease.orphaned) continue;
      const bool waits =
          lease.in_callers_hands() && !lease.leaked && holder.own_wait != nullptr && !is_blocked_on_socket(lease);
      holders_.add(lease, waits ? "waiting on the same pool" : phase_name(lease),
                   holder.work ? &*holder.work : nullptr);
      if (is_unjudged(process, holder)) ++report_.unjudged;
    }
    add_hold_times(process, judged, reader);
    for (const Lease& lease : route.waiters) waiters_.add(lease, phase_name(lease));
    if (route.socket_counts)
      add_sockets(report_.sockets ? *report_.sockets : report_.sockets.emplace(), route, *route.socket_counts);
    for (const Interval& interval : route.history) {
      const uint32_t ago = process.interval - std::min(interval.number, process.interval);
      if (ago >= kTimelineSeconds) continue;
      TimelinePoint& point = timeline_[ago];
      point.seconds_ago = ago;
      point.leased += interval.peak_leased;
      const bool queued = interval.counts[Count::queued] != 0 || interval.counts[Count::grants] == 0 ||
                          interval.counts[Count::queued_ms] != 0;
      if (queued) point.waiting += interval.peak_demand - std::min(interval.peak_leased, interval.peak_demand);
      point.timeouts += interval.counts[Count::wait_timeouts];
    }
  }

  RouteReport finish(const Process& process) {
    report_.pid = process.pid;
    report_.service = process.service;
    report_.labels = process.labels;
    report_.exited = process.exited;
    report_.status = status_;
    report_.incomplete = std::ranges::any_of(process.dropped, [](const auto& dropped) {
      return dropped.second != 0 && leaves_routes_incomplete(dropped.first);
    });
    report_.limit = limit_.value();
    report_.pool_limit = pool_limit_.value();
    report_.timeouts = describe_timeouts(timeouts_);
    report_.holders = holders_.take();
    report_.waiters = waiters_.take();
    take_hold_times();
    for (const auto& [ago, point] : timeline_) report_.timeline.push_back(point);
    return std::move(report_);
  }

 private:
  void add_hold_times(const Process& process, const JudgedRoute& judged, WorkReader& reader) {
    const Route& route = *judged.route;
    if (const std::optional<Millis> hold = latest_hold(process, route)) report_.hold_ms = hold;
    if (const std::optional<Millis> norm = hold_norm(route)) report_.hold_norm_ms = norm;
    for (const Look& look : route.looks) {
      if (look.interval + kHoldTimeSeconds <= process.interval) continue;
      const Work work = reader.read(*judged.pool->description, look.taken_at, look.busy);
      ++looks_[site_location(look.taken_at)][std::string(kDoingNames[work.doing])];
    }
  }

  void take_hold_times() {
    for (auto& [site, looks] : looks_) report_.hold_times.push_back({site, std::move(looks)});
    std::ranges::stable_sort(report_.hold_times, std::greater{}, [](const HoldTime& time) {
      int64_t total = 0;
      for (const auto& [doing, count] : time.looks) total += count;
      return total;
    });
    report_.hold_times.resize(std::min(report_.hold_times.size(), kMostHoldTimes));
  }

  // Open pools' limits add up. Where none is open, the last one's are shown.
  void add_limits(const Pool& pool, const Route& route) {
    if (!pool.open && report_.open_pools != 0) return;
    // A client may keep apart two routes of one pool that read the same.
    const bool same_pool = std::exchange(last_pool_, &pool) == &pool;
    if (report_.open_pools == 0 && !same_pool) {
      limit_ = pool_limit_ = {};
      report_.pool_leased = 0;
    }
    limit_.add(route.limit);
    if (same_pool) return;
    if (pool.open) ++report_.open_pools;
    pool_limit_.add(pool.limit);
    report_.pool_leased += pool.leased;
  }

  void add_counts(const Route& route) {
    const Counts& counts = route.counts;
    report_.leased += route.leased;
    report_.idle += route.idle;
    report_.waiting += route.waiters.size();
    report_.leases += counts[Count::grants];
    report_.wait_timeouts += counts[Count::wait_timeouts];
    report_.reused += counts[Outcome::reused];
    report_.discarded += releases_in(counts) - counts[Outcome::reused] - counts[Outcome::pool_closed];
    report_.retries += counts[Count::retries];
    report_.reclaimed += counts[Outcome::reclaimed];
    report_.leaked += counts[Count::leaked];
    report_.stacks_skipped += route.stacks_skipped;
    for (size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
      const int64_t count = summable(counts[kFirstOutcome + outcome]);
      if (count != 0) report_.releases[std::string(kOutcomeNames[outcome])] += count;
    }
  }

  RouteReport report_;
  SummedLimit limit_;
  SummedLimit pool_limit_;
  const Pool* last_pool_ = nullptr;
  Status status_ = Status::closed;
  Timeouts timeouts_{};
  Grouper holders_;
  Grouper waiters_;
  std::map<std::optional<Location>, Tally> looks_;
  std::map<uint32_t, TimelinePoint, std::greater<>> timeline_;
};

}  // namespace

std::vector<RouteReport> describe_routes(const Process& process) {
  std::map<RouteNames, RouteBuilder> builders;
  WorkReader reader;
  for (const Pool& pool : process.pools) {
    for (const JudgedRoute& judged : judge_holders(process, pool, std::nullopt, reader))
      builders[names_of(pool, *judged.route)].add(process, judged, reader);
  }
  std::vector<RouteReport> routes;
  routes.reserve(builders.size());
  for (auto& [names, builder] : builders) routes.push_back(builder.finish(process));
  return routes;
}

Report describe_process(const Process& process) {
  Report report{.processes = 1, .routes = describe_routes(process)};
  for (const UnseenClient& one : process.unseen)
    report.unseen.push_back({process.pid, process.service, one.client, one.reason});
  for (const auto& [what, count] : process.dropped) report.dropped[std::string(what)] = summable(count);
  return report;
}

}  // namespace leasewatch
