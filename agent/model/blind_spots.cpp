#include <fmt/core.h>

#include <algorithm>

#include "agent/model/verdicts.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// Taking no stack under load is by design, and loses no lease.
constexpr std::string_view kRoutine = "stacks_over_budget";

// The names under which the agent and the shim list what hides more than one pool library, and can be mended.
constexpr std::array<std::string_view, 4> kWholeProcess{kEveryPool, "jvm", "native pools", "earlier pools"};

struct Loss {
  std::string_view what;
  std::string_view one;
  bool hides_leases;
  std::string_view remedy;
};

constexpr std::string_view kPastALimit = "See docs/limits.md for the limit that was reached.";

constexpr std::array kLosses{
    Loss{"stacks", "stack", false, "Some leases have no site."},
    Loss{"sites", "site", false, "Findings about a whole route may name no site."},
    Loss{"socket_events", "socket event", false, "Socket counts may be too low."},
    Loss{"socket_routes", "socket", false, "Socket counts may be too low."},
    Loss{"report_detail", "detail", false, "The least urgent stacks and holders were left out."},
    Loss{"descriptions", "adapter description", false, "Some advice is in general terms."},
    Loss{"leases", "lease", true, kPastALimit},
    Loss{"routes", "route", true, kPastALimit},
    Loss{"pools", "pool", true, kPastALimit},
    Loss{"processes", "process table", true, "leasewatch is out of descriptors; raise its hard limit on open files."},
    Loss{"hook_faults", "hook call", true,
         "A hook failed, so a count may be wrong. On a JVM, look in the service's log for an Error."},
    Loss{"collections", "collection", true,
         "The runtime ignored a request to collect garbage, which is how a leak is proven; on a JVM, run without "
         "-XX:+DisableExplicitGC."},
};

// What is not known to be harmless counts as able to hide a lease.
BlindSpot dropped_spot(const std::string& what, int64_t count) {
  const auto* known = std::ranges::find(kLosses, what, &Loss::what);
  const Loss loss = known != kLosses.end() ? *known : Loss{what, {}, true, kPastALimit};
  const std::string amount =
      loss.one.empty() ? fmt::format("{} {}", count, what) : counted(static_cast<uint64_t>(count), loss.one);
  return {Blindness::dropped, loss.hides_leases, what, fmt::format("Not recorded: {}.", amount),
          std::string(loss.remedy)};
}

// One spot for each client and reason, however many processes share them.
void add_unseen(std::vector<BlindSpot>& spots, const std::vector<Unseen>& all) {
  constexpr size_t kProcessesNamed = 3;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> processes;
  for (const Unseen& unseen : all)
    processes[{unseen.client, unseen.reason}].push_back(fmt::format("{} (pid {})", unseen.service, unseen.pid));
  for (auto& [key, names] : processes) {
    const auto& [client, reason] = key;
    if (names.size() > kProcessesNamed + 1) {
      names[kProcessesNamed] = fmt::format("{} more processes", names.size() - kProcessesNamed);
      names.resize(kProcessesNamed + 1);
    }
    spots.push_back({std::ranges::count(kWholeProcess, client) != 0 ? Blindness::unseen_process : Blindness::unseen,
                     true, "", fmt::format("{} in {}: {}.", client, listed(names), reason)});
  }
}

}  // namespace

bool leaves_routes_incomplete(std::string_view dropped) {
  return dropped == kDroppedNames[Dropped::leases] || dropped == kDroppedNames[Dropped::hook_faults];
}

std::vector<BlindSpot> blind_spots_of(const Report& report) {
  std::vector<BlindSpot> spots;
  add_unseen(spots, report.unseen);
  if (const auto count = std::ranges::count_if(report.unpooled, &UnpooledSockets::kernel_only); count != 0) {
    spots.push_back({Blindness::kernel_only, true, "",
                     fmt::format("{} {} watched from the kernel alone, so no lease, limit or line is known there.",
                                 count, count == 1 ? "process is" : "processes are"),
                     "For a JVM, Python or libcurl program, `leasewatch doctor PID` says how to get the shim in."});
  }
  for (const RouteReport& route : report.routes) {
    if (route.unjudged == 0) continue;
    spots.push_back({Blindness::unjudged, true, "",
                     fmt::format("{} of {} -> {} (pid {}) could be shown neither lost nor in use.",
                                 counted(route.unjudged, "lease"), route.service, route.route, route.pid),
                     "Return every lease before the process ends, or close its pool."});
  }
  for (const auto& [what, count] : report.dropped) {
    if (count != 0 && what != kRoutine) spots.push_back(dropped_spot(what, count));
  }
  std::ranges::stable_partition(spots, &BlindSpot::hides_leases);
  return spots;
}

}  // namespace leasewatch
