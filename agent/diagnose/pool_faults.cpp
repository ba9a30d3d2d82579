// pool_per_request, pool_shut_down and lost_by_library.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr uint64_t kPoolsForPerRequest = 50;
constexpr uint64_t kTooManyToKeep = 2000;
constexpr Millis kStillMakingPoolsMs = 600'000;
constexpr uint32_t kClosedPoolSeconds = 60;

struct Maker {
  uint64_t pools = 0;
  uint64_t ended = 0;  // closed or dropped
  Millis first_ended_ms = INT64_MAX;
  bool all_listed = true;
  bool closed_by_callers = true;  // and not dropped
  uint64_t still_open = 0;
  uint64_t leases = 0;
  Millis last_made_ms = 0;
  const JudgedRoute* example = nullptr;
  bool one_route = true;
};

void find_pool_per_request(const JudgedProcess& service, std::vector<Finding>& findings) {
  std::map<const Frame*, Maker, BySiteLocation> makers;
  for (size_t index = 0; index < service.pools.size(); ++index) {
    const Pool& pool = service.process.pools[index];
    if (site_of(pool.made_at) == nullptr) continue;
    Maker& maker = makers[site_of(pool.made_at)];
    maker.pools += pool.instances;
    maker.ended += pool.ended_instances;
    maker.all_listed = maker.all_listed && pool.instances == 1;
    maker.closed_by_callers = maker.closed_by_callers && (pool.open || pool.closed_at);
    if (!pool.open) maker.first_ended_ms = std::min(maker.first_ended_ms, pool.ended_ms);
    maker.leases += pool.forgotten_leases;
    maker.last_made_ms = std::max(maker.last_made_ms, pool.last_made_ms);
    for (const JudgedRoute& judged : service.pools[index]) {
      maker.leases += judged.route->counts[Count::grants];
      maker.still_open += judged.route->idle;
      if (maker.example == nullptr) maker.example = &judged;
      maker.one_route = maker.one_route && judged.route->name == maker.example->route->name;
    }
  }
  for (const auto& [site, maker] : makers) {
    // A redirect, a retry or an authentication round makes a second lease.
    const bool about_one_each = maker.leases * 2 >= maker.pools && maker.leases <= maker.pools * 3;
    if (maker.pools < kPoolsForPerRequest || maker.example == nullptr || !about_one_each) continue;
    // Pools that all live on may be one for each tenant, until there are more than any service has tenants.
    if (maker.ended * 3 < maker.pools && maker.pools < kTooManyToKeep) continue;
    // Such pools also end, all at once, when the service stops.
    if (maker.first_ended_ms > maker.last_made_ms && maker.all_listed && maker.closed_by_callers &&
        maker.pools < kTooManyToKeep)
      continue;
    if (service.process.now_ms - maker.last_made_ms > kStillMakingPoolsMs ||
        service.is_exempt(maker.example->pool->made_at))
      continue;
    Finding& finding = findings.emplace_back(
        service.finding(Kind::pool_per_request, *maker.example, maker.example->pool->made_at, maker.pools));
    if (!maker.one_route) finding.route.clear();
    finding.evidence["leases"] = static_cast<int64_t>(maker.leases);
    finding.evidence["idle_connections"] = static_cast<int64_t>(maker.still_open);
    finding.headline = fmt::format("{} pools made for {} leases", maker.pools, maker.leases);
    finding.summary = "This line makes a new pool for nearly every call, so no connection is reused.";
    if (maker.still_open != 0)
      finding.summary +=
          fmt::format(" Pools that were never closed keep {} open.", counted(maker.still_open, "connection"));
    finding.advice =
        "It does not recover. A restart frees the sockets for a while; a bigger pool does nothing.\nFix: make one "
        "client, share it, and close it when the service stops.";
  }
}

bool closed_by_error(const Pool& pool) {
  for (const Frame* frame = pool.closed_at.get(); frame != nullptr && frame != site_of(pool.closed_at);
       frame = frame->caller.get()) {
    if (pool.description->covers(Word::closes_on_error, frame->location)) return true;
  }
  return false;
}

void find_shut_down(const JudgedProcess& service, const JudgedRoute& judged, std::vector<Finding>& findings) {
  const uint64_t calls = judged.route->counts[Count::closed_pool_calls];
  if (calls == 0 || !judged.pool->closed_at) return;
  if (recent_counts(service.process, *judged.route, kClosedPoolSeconds)[Count::closed_pool_calls] == 0) return;
  Finding& finding =
      findings.emplace_back(service.finding(Kind::pool_shut_down, judged, judged.pool->closed_at, calls));
  const bool by_error = closed_by_error(*judged.pool);
  finding.evidence["closed_by_error"] = by_error;
  finding.headline = fmt::format("{} to a closed pool", counted(calls, "call"));
  finding.summary = by_error ? "An Error, such as OutOfMemoryError, was thrown during this call, and the client then "
                               "closed its whole pool."
                             : "This line closed the pool, and callers still use it.";
  finding.advice = fmt::format(
      "It will not recover. A restart clears it; a bigger pool does nothing.\nFix: {}.",
      by_error ? "find the Error in the service's log, and let the process exit on one (-XX:+ExitOnOutOfMemoryError)"
               : "close a shared client only when the service stops");
}

void find_library_loss(const JudgedProcess& service, const JudgedRoute* const& judged, std::vector<Finding>& findings) {
  const uint32_t lost = judged->route->lost_by_library;
  if (lost == 0) return;
  Finding& finding =
      findings.emplace_back(service.finding(Kind::lost_by_library, *judged, judged->pool->made_at, lost));
  finding.headline = slots(lost, judged->route->limit) + " lost" + note_victims(finding, {&judged, 1});
  finding.summary = fmt::format(
      "The pool counts {} as leased that it handed to no caller. The fault is in {}, and not in the "
      "service; the line is where the pool was made.",
      counted(lost, "slot"), finding.client);
  finding.advice = fmt::format("It will not recover. A restart clears it; a bigger pool only delays it.\nFix: {}.",
                               say(finding, Word::library_fix));
}

}  // namespace

void find_pool_faults(const JudgedProcess& service, std::vector<Finding>& findings) {
  find_pool_per_request(service, findings);
  for (const Routes& routes : service.routes_by_name) {
    for (const JudgedRoute* const& judged : routes) {
      find_shut_down(service, *judged, findings);
      find_library_loss(service, judged, findings);
    }
  }
}

}  // namespace leasewatch
