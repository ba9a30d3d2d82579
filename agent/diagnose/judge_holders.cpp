// Gives each holder the one finding that it can count in.

#include <algorithm>
#include <unordered_map>

#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"

namespace leasewatch {
namespace {

// Long enough for a reader to meet the closed socket and let go.
constexpr Millis kOrphanGraceMs = 1000;
constexpr Millis kSelfWaitMs = 1000;
// A lease that had been silent for longer when its thread began to wait may be left over from an earlier job.
constexpr Millis kLongestGapBeforeNestingMs = 1500;

bool awaits_a_peer(const Holder& holder) {
  return holder.work && holder.own_wait == nullptr &&
         (holder.work->doing == Doing::other_pool || holder.work->doing == Doing::network);
}

bool has_left(const Holder& holder) { return holder.work && holder.work->presence == Presence::left; }

// A lease with no response, such as a database connection, shows no reader even while it is in use.
bool is_quiet_without_response(const Lease& lease) {
  return lease.in_callers_hands() && lease.activity == Activity::unknown && lease.busy;
}

class Judge {
 public:
  Judge(const Process& process, const Pool& pool, Millis threshold)
      : process_(process), pool_(pool), threshold_(threshold) {}

  void judge(JudgedRoute& judged) {
    silences_.clear();
    for (const SiteHistory& site : judged.route->sites) {
      if (site.longest_silence_ms == 0) continue;
      Millis& longest = silences_[site_location(site.stack)];
      longest = std::max(longest, site.longest_silence_ms);
    }
    for (Holder& holder : judged.holders) holder.verdict = verdict(holder);
    accuse_deserted(judged);
    accuse_sole_holder(judged);
  }

 private:
  bool is_nested(const Holder& holder) const {
    const Lease& lease = *holder.lease;
    if (lease.orphaned || holder.own_wait == nullptr) return false;
    // After an attach there is no stack to compare, and one lease on a thread that waits for another is all there is.
    if (lease.adopted) return !holder.thread_has_more && !has_left(holder);
    if (pool_.description->outermost(Word::task, lease.stack) != nullptr) return true;
    const Nesting nesting = nesting_of(lease.stack, holder.own_wait->stack);
    return nesting == Nesting::certain || (nesting == Nesting::after_helper && !holder.thread_has_more &&
                                           lease.silent_ms - holder.own_wait->held_ms < kLongestGapBeforeNestingMs);
  }

  bool has_lain_unread(const Holder& holder) const {
    const Lease& lease = *holder.lease;
    const Millis needed = lease.orphaned ? std::min(threshold_, kOrphanGraceMs) : threshold_;
    if (lease.idle_ms < needed) return false;
    if (!lease.orphaned && awaits_a_peer(holder) && !holder.may_be_lost()) return false;
    return lease.idle_ms - lease.thread_waited_ms >= needed ||
           nesting_of(lease.stack, lease.thread_waited_at) != Nesting::certain;
  }

  // One kept connection may be a lock or a listener, so it takes starving callers, or several from one line.
  void accuse_deserted(JudgedRoute& judged) const {
    std::map<const Frame*, std::vector<Holder*>, BySiteLocation> by_site;
    const Millis needed = pool_.open ? threshold_ : std::min(threshold_, kOrphanGraceMs);
    for (Holder& holder : judged.holders) {
      const Lease& lease = *holder.lease;
      const bool undecided = !holder.verdict || holder.verdict == Kind::long_holders;
      if (undecided && is_quiet_without_response(lease) && lease.silent_ms >= needed && holder.may_be_lost())
        by_site[site_of(lease.stack)].push_back(&holder);
    }
    if (by_site.empty()) return;
    const Route& route = *judged.route;
    const bool starving = callers_suffer(process_, route);
    const bool full = saturation_of(pool_, route) >= 1;
    for (const auto& [site, holders] : by_site) {
      const auto surely_left = [](const Holder* one) { return has_left(*one) && one->lease->busy->socket_seen; };
      const bool several = site != nullptr && std::ranges::count_if(holders, surely_left) > 1;
      for (Holder* holder : holders) {
        const bool plain = has_left(*holder) && (several || !pool_.open || (full && holders.size() > 1));
        if (starving || plain) holder->verdict = Kind::abandoned;
      }
    }
  }

  // A thread that has every slot and waits for one more waits for itself, whatever the threshold.
  void accuse_sole_holder(JudgedRoute& judged) const {
    const Lease* waiter = judged.holders.front().own_wait;
    const uint64_t limit = limit_of(pool_, *judged.route);
    if (waiter == nullptr || waiter->held_ms < kSelfWaitMs || limit < 2 || judged.holders.size() < limit) return;
    const auto is_its_own = [&](const Holder& one) {
      return one.own_wait == waiter && !one.is_in_use() && one.lease->silent_ms >= kSelfWaitMs;
    };
    if (!std::ranges::all_of(judged.holders, is_its_own)) return;
    for (Holder& holder : judged.holders) holder.verdict = holder.verdict.value_or(Kind::abandoned);
  }

  // Whether this site's earlier leases came back after a silence like this one.
  bool is_usual_silence(const Lease& lease) const {
    const auto earlier = lease.stack ? silences_.find(site_location(lease.stack)) : silences_.end();
    return earlier != silences_.end() && earlier->second * 3 >= lease.silent_ms &&
           earlier->second * 5 >= threshold_ * 4;
  }

  std::optional<Kind> verdict(const Holder& holder) const {
    const Lease& lease = *holder.lease;
    if (lease.leaked || lease.taken_back == Outcome::collected) return Kind::leaked;
    if (lease.taken_back) return Kind::abandoned;
    if (lease.in_callers_hands() && is_nested(holder)) return Kind::nested_lease;
    if (was_left_at_exit(process_, holder)) return Kind::abandoned;
    if (lease.in_callers_hands() && has_lain_unread(holder)) return Kind::abandoned;
    if (lease.orphaned || lease.held_ms < threshold_) return std::nullopt;
    if (is_connecting(lease)) return Kind::connect_stall;
    if (holder.work && holder.work->doing == Doing::closing) return std::nullopt;

    if (is_blocked_on_socket(lease) && lease.silent_ms >= threshold_) {
      // With no request in sight, this is a statement that takes long, and slow_upstream says so.
      if (lease.phase == Phase::granted && !pool_.description->knows(Trait::exchanges)) return std::nullopt;
      const bool endless = lease.activity == Activity::reading && lease.timeouts[Timeout::read] == kTimeoutUnlimited;
      return endless && !is_usual_silence(lease) ? Kind::hung_read : Kind::long_holders;
    }
    // Live means that it moved after it had already been out for the threshold, and has not stood still since.
    const bool live =
        lease.held_ms - lease.silent_ms >= threshold_ && (!holder.may_be_lost() || lease.silent_ms < kOrphanGraceMs);
    return live ? std::optional(Kind::long_holders) : std::nullopt;
  }

  const Process& process_;
  const Pool& pool_;
  Millis threshold_;
  std::map<std::optional<Location>, Millis> silences_;
};

}  // namespace

bool Holder::may_be_lost() const {
  if (!lease->in_callers_hands() || !work || is_in_use()) return false;
  if (work->presence == Presence::left || thread_has_more || own_wait != nullptr) return true;
  return work->presence == Presence::returned && work->at == nullptr;
}

bool Holder::is_in_use() const {
  return is_blocked_on_socket(*lease) || !lease->in_callers_hands() ||
         (work && (work->doing == Doing::own_connection || work->doing == Doing::closing) && !thread_has_more);
}

bool was_left_at_exit(const Process& process, const Holder& holder) {
  const Lease& lease = *holder.lease;
  if (lease.ended_idle) return true;
  return process.exited &&
         (lease.orphaned || (is_quiet_without_response(lease) && has_left(holder) && lease.silent_ms != 0));
}

std::vector<JudgedRoute> judge_holders(const Process& process, const Pool& pool, std::optional<Millis> threshold,
                                       WorkReader& reader) {
  std::unordered_map<uint64_t, const Lease*> waits;
  std::unordered_map<uint64_t, size_t> leases_by_thread;
  for (const Route& route : pool.routes) {
    for (const Lease& waiter : route.waiters) waits[waiter.thread] = &waiter;
    for (const Lease& lease : route.holders) leases_by_thread[lease.thread] += lease.orphaned ? 0 : 1;
  }
  waits.erase(0);
  leases_by_thread.erase(0);

  std::vector<JudgedRoute> routes;
  routes.reserve(pool.routes.size());
  for (const Route& route : pool.routes) {
    JudgedRoute& judged = routes.emplace_back(JudgedRoute{&pool, &route});
    judged.holders.reserve(route.holders.size());
    for (const Lease& lease : route.holders) {
      // The thread that took it is no longer the one that has it.
      const uint64_t thread = lease.busy && lease.busy->moved ? 0 : lease.thread;
      const auto wait = waits.find(thread);
      Holder& holder = judged.holders.emplace_back(Holder{&lease, {}, wait != waits.end() ? wait->second : nullptr});
      holder.thread_has_more = thread != 0 && leases_by_thread[thread] > 1;
      if (lease.busy && !lease.leaked && !lease.orphaned)
        holder.work = reader.read(*pool.description, lease.stack, *lease.busy);
    }
    if (threshold && !judged.holders.empty()) Judge(process, pool, *threshold).judge(judged);
  }
  return routes;
}

}  // namespace leasewatch
