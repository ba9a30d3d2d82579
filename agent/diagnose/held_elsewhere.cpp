// held_elsewhere: the holders keep their connections while they do something else.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/episodes.h"
#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"
#include "agent/util/duration.h"

namespace leasewatch {
namespace {

constexpr double kMostOfTheHold = 0.6;
constexpr uint32_t kLeastSeconds = 2;
// A process that has just started spends seconds on loading code, and on the locks around that.
constexpr uint32_t kWarmUpSeconds = 10;
// Any short hold is largely the caller's own work.
constexpr Millis kShortHoldMs = 50;
constexpr Millis kOverdueWithoutNormMs = 500;

// Leases that are being lost look like this too, until the threshold has passed.
bool may_be_losses(const Contention& contention, bool leases_come_back) {
  size_t doubtful = 0;
  size_t all = 0;
  for (const JudgedRoute* judged : contention.routes) {
    for (const Holder& holder : judged->holders) {
      if (holder.lease->orphaned) continue;
      ++all;
      const bool overdue = holder.lease->held_ms >= kOverdueWithoutNormMs || !leases_come_back;
      const bool with_a_caller = holder.work && holder.work->presence == Presence::returned && !leases_come_back &&
                                 holder.work->doing != Doing::other_pool && holder.work->doing != Doing::network;
      const bool accused = holder.verdict == Kind::leaked || holder.verdict == Kind::abandoned;
      if (accused || with_a_caller || (overdue && holder.may_be_lost())) ++doubtful;
    }
  }
  return doubtful * 2 >= all && all != 0;
}

// "Responses from it went from 12 ms to 2.6 s."
std::string describe_cause(const Process& process, const Work& work) {
  const auto [pool, route] = find_route(process, work.waits_on);
  if (route == nullptr || work.doing != Doing::other_pool) return {};
  const std::optional<Millis> now = latest_hold(process, *route);
  std::string text;
  if (now && is_above_norm(*route, static_cast<double>(*now))) {
    text = fmt::format(" Calls to {} went from {} to {}.", route->name, describe_span(hold_norm(*route).value_or(0)),
                       describe_span(*now));
  } else if (now) {
    text = fmt::format(" Calls to {} take {}.", route->name, describe_span(*now));
  }
  if (!route->waiters.empty()) text += " Callers queue for that pool too.";
  return text;
}

std::string advise(const Finding& finding, const Work& work) {
  const Description& description = *finding.grounds.description;
  if (work.threadless) return "move the blocking call off the event loop, to a thread or to an asynchronous client";
  const std::string_view in_scope = description.say(Word::shorten_hold, work.stack);
  const std::string_view held_on = description.say(Word::held_on, finding.stack);
  if (in_scope.empty() && !held_on.empty()) return std::string(held_on);
  std::string fix = !in_scope.empty()
                        ? std::string(in_scope)
                        : fmt::format("give the {} back before that step, or take it after", say(finding, Word::held));
  return held_on.empty() ? fix : fmt::format("{}, to before it begins. If it must come after, also {}", fix, held_on);
}

void explain(Finding& finding, const Process& process, const Route& route, const Work& work, double share,
             size_t looks) {
  const auto percent = std::lround(share * 100);
  const std::string method = method_behind_proxy(finding.stack);
  const bool in_method = !method.empty() && finding.busy_at && short_name(finding.busy_at->function) == method;
  finding.evidence["elsewhere_percent"] = int64_t{percent};
  finding.summary =
      work.threadless
          ? fmt::format("In {}% of {} looks, the holders could not run, because their event loop was blocked.", percent,
                        looks)
          : fmt::format("In {}% of {} looks, the holders{} were not using their {}: most often they were {}.", percent,
                        looks, in_method ? " in " + method : "", say(finding, Word::held), finding.busy_note);
  const std::optional<Millis> hold = latest_hold(process, route);
  const std::optional<Millis> norm = hold_norm(route);
  const bool risen = hold && is_above_norm(route, static_cast<double>(*hold));
  if (hold) finding.evidence["hold_ms"] = *hold;
  if (norm) finding.evidence["norm_ms"] = *norm;
  if (risen) {
    finding.summary += fmt::format(" Holds went from {} to {}.", describe_span(norm.value_or(0)), describe_span(*hold));
  } else if (hold) {
    finding.summary += fmt::format(" Holds take {}{}.", describe_span(*hold),
                                   norm ? ", as they usually do" : ", and there is no earlier norm to compare with");
  }
  finding.summary += describe_cause(process, work);
  finding.summary += note_missing_site(finding, std::ranges::any_of(route.holders, &Lease::adopted));

  const bool steady = hold && !risen;
  const bool more_would_contend = work.threadless || work.doing == Doing::lock || work.doing == Doing::running;
  finding.grounds.size_helps = steady && !more_would_contend;
  finding.advice = fmt::format("Fix: {}. {}", advise(finding, work),
                               !finding.grounds.size_helps
                                   ? "A bigger pool only delays this."
                                   : "While that step takes no longer than it does now, a bigger pool helps too.");
}

}  // namespace

void find_held_elsewhere(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                         Findings& findings) {
  if (!spent.is_enough()) return;
  const Process& process = service.process;
  const Route& busiest = *contention.busiest().route;
  Counts recent{};
  uint32_t busy_seconds = 0;
  for (const JudgedRoute* judged : contention.routes) {
    std::ranges::transform(recent, recent_counts(process, *judged->route, spent.seconds() + 1), recent.begin(),
                           std::plus{});
    busy_seconds = std::max(busy_seconds, static_cast<uint32_t>(judged->route->history.size()));
  }
  const bool timeouts = recent[Count::wait_timeouts] != 0;
  const bool come_back = releases_in(recent) != 0;
  if (!timeouts && spent.seconds() < kLeastSeconds) return;
  if (!callers_starved(recent) && !std::ranges::any_of(contention.routes, [&](const JudgedRoute* one) {
        return callers_suffer(process, *one->route);
      }))
    return;
  if (may_be_losses(contention, come_back)) return;

  const bool warming_up = busy_seconds < kWarmUpSeconds && !timeouts;
  const bool short_holds = come_back && latest_hold(process, busiest).value_or(0) < kShortHoldMs;
  const auto is_own_pool = [&](uint32_t id) {
    return std::ranges::any_of(contention.routes, [id](const JudgedRoute* one) { return one->route->id == id; });
  };
  const auto elsewhere = [&](const Work& work) {
    switch (work.doing) {
      case Doing::other_pool: return !is_own_pool(work.waits_on);
      case Doing::network:
      case Doing::sleep: return true;
      case Doing::lock:
      case Doing::running: return work.threadless || (!warming_up && !short_holds);
      default: return false;
    }
  };
  const double share = spent.share(elsewhere);
  if (share < kMostOfTheHold) return;

  const TimeSpent::Sample& typical =
      *spent.commonest([&](const TimeSpent::Sample& one) { return elsewhere(one.work); });
  if (service.is_exempt(typical.taken_at)) return;
  Finding& finding = findings.emplace_back(finding_from(service, contention, Kind::held_elsewhere, typical, ""));
  finding.evidence["looks"] = spent.by_doing();
  explain(finding, process, *contention.with_id(typical.route).route, typical.work, share, spent.looks());
}

}  // namespace leasewatch
