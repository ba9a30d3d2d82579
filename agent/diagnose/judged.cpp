#include "agent/diagnose/judged.h"

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/snapshot/test_frames.h"

namespace leasewatch {

JudgedProcess::JudgedProcess(const Process& snapshot, const Settings& chosen) : process(snapshot), settings(chosen) {
  std::map<RouteNames, Routes> by_name;
  for (const Pool& pool : process.pools) {
    const std::vector<JudgedRoute>& routes =
        pools.emplace_back(judge_holders(process, pool, settings.abandoned_after_ms, work_reader));
    for (const JudgedRoute& judged : routes) by_name[names_of(pool, *judged.route)].push_back(&judged);
  }
  for (auto& [names, routes] : by_name) routes_by_name.push_back(std::move(routes));
}

bool JudgedProcess::is_exempt(const Stack& stack) const {
  if (settings.exempt.empty()) return false;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
    const std::string& function = frame->location.function;
    const auto names_it = [&](const std::string& name) { return function == name || function.ends_with("." + name); };
    if (std::ranges::any_of(settings.exempt, names_it)) return true;
  }
  return false;
}

std::vector<Holders> JudgedProcess::by_site(std::span<const JudgedRoute* const> routes, Kind verdict) const {
  std::map<const Frame*, Holders, BySiteLocation> groups;
  for (const JudgedRoute* route : routes) {
    for (const Holder& holder : route->holders) {
      if (holder.verdict != verdict || (verdict != Kind::leaked && is_exempt(holder.lease->stack))) continue;
      groups[site_of(holder.lease->stack)].push_back(&holder);
    }
  }
  std::vector<Holders> result;
  result.reserve(groups.size());
  for (auto& [site, holders] : groups) result.push_back(std::move(holders));
  std::ranges::stable_sort(result, std::greater{}, &Holders::size);
  result.resize(std::min(result.size(), groups_left_));
  groups_left_ -= result.size();
  return result;
}

Finding JudgedProcess::finding(Kind kind, const JudgedRoute& where, const Stack& stack, uint64_t count) const {
  return {.kind = kind,
          .count = count,
          .pid = process.pid,
          .service = process.service,
          .labels = process.labels,
          .pool = where.pool->name,
          .client = where.pool->client,
          .route = where.route->name,
          .site = site_location(stack),
          .stack = stack,
          .grounds = {.description = where.pool->description, .made_at = where.pool->made_at}};
}

Finding JudgedProcess::finding(Kind kind, const JudgedRoute& where, const Holders& holders) const {
  Finding found = finding(kind, where, holders.front()->lease->stack, holders.size());
  Millis oldest = 0;
  for (const Holder* holder : holders) {
    found.grounds.leases.push_back(holder->lease->id);
    oldest = std::max(oldest, holder->lease->age_ms);
    note_test(holder->lease->stack, found.tests);
  }
  if (const Work* work = commonest_work(holders)) note_work(found, *work, process);
  found.evidence["oldest_ms"] = oldest;
  return found;
}

}  // namespace leasewatch
