#include "agent/diagnose/contention.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"

namespace leasewatch {
namespace {

constexpr uint32_t kHistorySeconds = 60;
// The looks of these last seconds say what holders are doing now.
constexpr uint32_t kLookSeconds = 4;

// Callers may also wait for a connect while slots are free, and the holders are then not the cause.
bool starves_for_slots(const Process& process, const Pool& pool, const Route& route) {
  if (status_of(process, pool, route) != Status::starved) return false;
  return at_own_limit(route) || at_total(pool) || recent_counts(process, route, 3)[Count::queued] != 0;
}

// A slot is free for an instant between two holders, so the last second has a say.
bool total_binds(const Process& process, const Pool& pool, const Route& route) {
  if (pool.limit == 0 || at_own_limit(route)) return false;
  if (at_total(pool) || route.limit == 0) return true;
  const Counts recent = recent_counts(process, route, 2);
  return recent[Count::queued_on_total] * 2 > recent[Count::queued];
}

// Those in which callers queue now, or did within the history.
std::vector<Contention> find_contention(const JudgedProcess& service) {
  std::vector<Contention> found;
  for (const std::vector<JudgedRoute>& routes : service.pools) {
    Contention whole_pool{.total = true};
    bool queued_on_total = false;
    for (const JudgedRoute& judged : routes) {
      const Route& route = *judged.route;
      const bool starved = starves_for_slots(service.process, *judged.pool, route);
      const bool by_total = starved && total_binds(service.process, *judged.pool, route);
      const Counts recent =
          route.counts[Count::queued] != 0 ? recent_counts(service.process, route, kHistorySeconds) : Counts{};
      if (route.limit != 0 && ((starved && !by_total) || recent[Count::queued] > recent[Count::queued_on_total])) {
        found.push_back({{&judged}, route.limit, false, starved && !by_total});
      }
      whole_pool.routes.push_back(&judged);
      whole_pool.limit = judged.pool->limit;
      whole_pool.starving = whole_pool.starving || by_total;
      queued_on_total = queued_on_total || recent[Count::queued_on_total] != 0;
    }
    if (whole_pool.limit != 0 && (whole_pool.starving || queued_on_total)) found.push_back(std::move(whole_pool));
  }
  return found;
}

// The detectors go in order of how much their evidence rules out, and the first that finds anything is the cause.
void explain_starvation(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  const uint32_t now = service.process.interval;
  const TimeSpent spent = contention.time_spent(service, now - std::min(now, kLookSeconds), now);
  // A response that is read slowly is a stream, whatever its reader does in between.
  const bool has_responses = contention.routes.front()->pool->description->knows(Trait::exchanges);
  const size_t before = findings.size();
  const auto unexplained = [&] { return findings.size() == before; };
  find_blocked_holders(service, contention, findings);
  if (has_responses) find_long_holders(service, contention, findings);
  if (unexplained()) find_throttling(service, contention, spent, findings);
  if (unexplained()) find_slow_close(service, contention, spent, findings);
  if (unexplained()) find_held_elsewhere(service, contention, spent, findings);
  if (unexplained()) find_long_holders(service, contention, findings);
  if (unexplained()) find_slow_responses(service, contention, findings);
  if (unexplained()) find_slow_holds(service, contention, spent, findings);
  if (unexplained()) find_backlog(service, contention, findings);
}

}  // namespace

const JudgedRoute& Contention::with_id(uint32_t route) const {
  return **std::ranges::find(routes, route, [](const JudgedRoute* judged) { return judged->route->id; });
}

TimeSpent Contention::time_spent(const JudgedProcess& service, uint32_t first, uint32_t last) const {
  TimeSpent spent;
  for (const JudgedRoute* judged : routes) spent.add(service.work_reader, *judged->pool, *judged->route, first, last);
  return spent;
}

Finding finding_from(const JudgedProcess& service, const Contention& contention, Kind kind,
                     const TimeSpent::Sample& sample, std::string_view doing) {
  const JudgedRoute& judged = contention.with_id(sample.route);
  const auto unaccused = [](const Holder& holder) {
    return !holder.lease->orphaned && holder.verdict != Kind::leaked && holder.verdict != Kind::abandoned;
  };
  const auto count = static_cast<uint64_t>(std::max<ptrdiff_t>(std::ranges::count_if(judged.holders, unaccused), 1));
  Finding finding = service.finding(kind, judged, sample.taken_at, count);
  note_work(finding, sample.work, service.process);
  finding.headline =
      fmt::format("{}{}{}", slots(count, contention.limit), doing, note_victims(finding, contention.routes));
  return finding;
}

const JudgedRoute& Contention::busiest() const {
  const auto use = [](const JudgedRoute* judged) {
    uint64_t slot_seconds = 0;
    for (const Interval& interval : judged->route->history) slot_seconds += interval.peak_leased;
    return slot_seconds;
  };
  return **std::ranges::max_element(routes, {}, use);
}

void find_starvation_causes(const JudgedProcess& service, std::vector<Finding>& findings) {
  std::set<std::pair<std::string, std::string>> unconnected;
  for (const Finding& finding : findings) {
    if (finding.kind == Kind::cannot_connect) unconnected.emplace(finding.pool, finding.route);
  }
  for (const Contention& contention : find_contention(service)) {
    const JudgedRoute& busiest = contention.busiest();
    if (unconnected.contains({busiest.pool->name, busiest.route->name})) continue;
    const size_t before = findings.size();
    if (contention.starving) explain_starvation(service, contention, findings);
    if (findings.size() == before) find_small_pool(service, contention, findings);
    for (Finding& finding : std::span(findings).subspan(before)) finding.grounds.limit = contention.limit;
  }
}

}  // namespace leasewatch
