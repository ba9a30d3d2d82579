#include "agent/diagnose/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {

std::optional<Location> site_location(const Stack& stack) {
  const Frame* site = site_of(stack);
  return site != nullptr ? std::optional(site->location) : std::nullopt;
}

std::string_view phase_name(const Lease& lease) {
  switch (lease.phase) {
    case Phase::waiting: return "waiting";
    case Phase::connecting: return "connecting";
    case Phase::handshake: return "handshake";
    case Phase::sending: return awaits_response(lease) ? "awaiting response" : "sending";
    case Phase::failed: return "failed";
    default: break;
  }
  if (lease.activity == Activity::reading) return "reading";
  if (lease.activity == Activity::writing) return "sending";
  if (lease.phase == Phase::granted || lease.consumed == Consumed::unknown) return "with caller";
  return lease.consumed == Consumed::nothing ? "unread" : "part-read";
}

std::string describe_timeout(TimeoutRange range) {
  const auto describe = [](uint32_t timeout) {
    return timeout == kTimeoutUnlimited ? "unlimited" : format_duration(timeout);
  };
  if (range.longest == kTimeoutUnknown) return {};
  if (range.shortest == range.longest || range.shortest == kTimeoutUnknown) return describe(range.longest);
  return describe(range.shortest) + " to " + describe(range.longest);
}

void widen(TimeoutRange& range, TimeoutRange other) {
  if (other.longest == kTimeoutUnknown) return;
  range.shortest = range.shortest == kTimeoutUnknown ? other.shortest : std::min(range.shortest, other.shortest);
  range.longest = std::max(range.longest, other.longest);
}

void add_counts(Counts& total, const Interval& interval) {
  for (size_t count = 0; count < total.size(); ++count) total[count] += interval.counts[count];
}

Counts recent_counts(const Process& process, const Route& route, uint32_t seconds) {
  Counts total{};
  for (auto at = route.history.rbegin(); at != route.history.rend() && at->number + seconds > process.interval; ++at) {
    add_counts(total, *at);
  }
  return total;
}

Stack heaviest_site(std::span<const JudgedRoute* const> routes,
                    const std::function<uint64_t(const SiteHistory&)>& weight) {
  std::map<const Frame*, uint64_t, BySiteLocation> totals;
  Stack heaviest;
  uint64_t most = 0;
  for (const JudgedRoute* judged : routes) {
    for (const SiteHistory& site : judged->route->sites) {
      const uint64_t total = totals[site_of(site.stack)] += weight(site);
      if (total <= most) continue;
      most = total;
      heaviest = site.stack;
    }
  }
  return heaviest;
}

std::string note_victims(Finding& finding, std::span<const JudgedRoute* const> routes) {
  uint64_t waiting = 0;
  uint64_t timeouts = 0;
  for (const JudgedRoute* judged : routes) {
    waiting += judged->route->waiters.size();
    timeouts += judged->route->counts[Count::wait_timeouts];
  }
  finding.grounds.waiting = waiting;
  finding.evidence["waiting"] = static_cast<int64_t>(waiting);
  finding.evidence["wait_timeouts"] = static_cast<int64_t>(timeouts);
  return (waiting != 0 ? fmt::format(", {} waiting", counted(waiting, "caller")) : "") +
         (timeouts != 0 ? fmt::format(", {} timed out", timeouts) : "");
}

uint64_t limit_of(const Pool& pool, const Route& route) {
  return route.limit != 0 && (pool.limit == 0 || route.limit < pool.limit) ? route.limit : pool.limit;
}

const Work* commonest_work(const Holders& holders) {
  std::map<Doing, std::map<const Frame*, size_t, BySiteLocation>> counts;
  const Work* commonest = nullptr;
  size_t most = 0;
  for (const Holder* holder : holders) {
    if (!holder->work) continue;
    const size_t count = ++counts[holder->work->doing][holder->work->at];
    if (count > most) most = count, commonest = &*holder->work;
  }
  return commonest;
}

std::optional<Millis> latest_hold(const Process& process, const Route& route) {
  constexpr uint64_t kReleasesWanted = 4;
  constexpr uint32_t kLatestSeconds = 10;
  Counts latest{};
  for (const Interval& interval : std::views::reverse(route.history)) {
    if (interval.paused || interval.number + kLatestSeconds <= process.interval) break;
    add_counts(latest, interval);
    if (releases_in(latest) >= kReleasesWanted) break;
  }
  if (releases_in(latest) == 0) return std::nullopt;
  return static_cast<Millis>(latest[Count::hold_ms] / releases_in(latest));
}

std::optional<Millis> hold_norm(const Route& route) {
  return route.hold_norm_us != 0 ? std::optional((Millis{route.hold_norm_us} + 500) / 1000) : std::nullopt;
}

bool is_above_norm(const Route& route, double hold_ms) {
  return route.hold_norm_us != 0 && hold_ms >= slow_after(route.hold_norm_us / 1000.0);
}

std::string describe_span(Millis span) { return span == 0 ? "under 1 ms" : format_duration(span); }

Millis least(const Holders& holders, Millis Lease::* span) {
  return std::ranges::min(holders, {}, [&](const Holder* holder) { return holder->lease->*span; })->lease->*span;
}

Tally note_phases(Finding& finding, const Holders& holders) {
  Tally phases;
  for (const Holder* holder : holders) ++phases[std::string(phase_name(*holder->lease))];
  finding.evidence["phases"] = phases;
  return phases;
}

std::string slots(uint64_t count, uint64_t limit) {
  return limit >= count ? fmt::format("{} of {}", count, counted(limit, "slot")) : counted(count, "lease");
}

std::string describe_tally(const Tally& tally) {
  if (tally.size() == 1) return tally.begin()->first;
  std::vector<std::pair<std::string, int64_t>> entries(tally.begin(), tally.end());
  std::ranges::stable_sort(entries, std::greater{}, &std::pair<std::string, int64_t>::second);
  std::vector<std::string> items;
  items.reserve(entries.size());
  for (const auto& [name, count] : entries) items.push_back(fmt::format("{} ({})", name, count));
  return listed(items);
}

std::string note_sockets(Finding& finding, const Holders& holders) {
  Tally states;
  int64_t unread = 0;
  int64_t retransmits = 0;
  bool all_closed = true;
  for (const Holder* holder : holders) {
    const std::optional<SocketFacts>& socket = holder->lease->socket;
    if (!socket) continue;
    ++states[std::string(socket->state)];
    unread += socket->unread_bytes;
    retransmits += socket->retransmits;
    all_closed = all_closed && socket->closed;
  }
  if (states.empty()) return {};
  finding.evidence["sockets"] = states;
  finding.evidence["unread_bytes"] = unread;
  finding.evidence["retransmits"] = retransmits;

  std::string text = holders.size() == 1 ? (all_closed ? " Its socket was" : " Its socket is")
                                         : (all_closed ? " Their sockets were" : " Their sockets are");
  text += " in " + describe_tally(states);
  if (unread != 0) text += fmt::format(", with {} unread", counted(static_cast<uint64_t>(unread), "byte"));
  if (retransmits != 0) text += fmt::format(", after {}", counted(static_cast<uint64_t>(retransmits), "retransmit"));
  return text + ".";
}

std::string_view note_missing_site(const Finding& finding, bool adopted) {
  if (finding.site) return {};
  if (adopted) return " The site is unknown: the lease was taken before leasewatch attached.";
  if (finding.stack) return " The site is unknown: the stack has no frame outside the runtime.";
  return " The site is unknown, because no stack was captured; LEASEWATCH_STACKS=all captures every one.";
}

}  // namespace leasewatch
