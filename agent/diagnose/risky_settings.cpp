// risky_config, once for each pool. It runs after the other detectors, so as not to advise a size that they rule out.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr uint64_t kBriefWaitMs = 100;

// Queueing is the limit's doing if a finding says so, or if nothing else went wrong.
bool would_a_size_help(const JudgedRoute& judged, std::span<const Finding> findings) {
  bool explained = false;
  for (const Finding& finding : findings) {
    if (finding.pool != judged.pool->name || kKinds[finding.kind].nature > Nature::failure) continue;
    if (!finding.grounds.size_helps) return false;
    explained = true;
  }
  const Route& route = *judged.route;
  const Counts& counts = route.counts;
  const bool calm = counts[Count::wait_timeouts] == 0 && counts[Count::leaked] == 0 &&
                    counts[Count::connect_errors] == 0 && route.waiters.empty() &&
                    counts[Count::queued_ms] <= counts[Count::queued] * kBriefWaitMs;
  return explained || calm;
}

std::optional<Finding> examine(const JudgedProcess& service, const Routes& routes, std::span<const Finding> findings) {
  const Pool& pool = *routes.front()->pool;
  const auto say = [&](Word word) { return std::string(pool.description->say(word, pool.made_at)); };
  const auto first = [&](auto test) {
    const auto found = std::ranges::find_if(routes, [&](const JudgedRoute* one) { return test(*one); });
    return found != routes.end() ? *found : nullptr;
  };

  std::vector<std::string> settings;
  std::vector<std::string> unlimited;
  std::vector<std::string> fixes;
  for (size_t timeout = 0; timeout < kTimeoutNames.size(); ++timeout) {
    const auto is_unlimited = [&](const JudgedRoute& one) {
      return one.route->timeouts[timeout].longest == kTimeoutUnlimited;
    };
    if (first(is_unlimited) == nullptr) continue;
    settings.push_back(std::string(kTimeoutNames[timeout]) + "_timeout");
    unlimited.emplace_back(kTimeoutNames[timeout]);
    if (std::string fix = say(kTimeoutWords[timeout]); std::ranges::count(fixes, fix) == 0)
      fixes.push_back(std::move(fix));
  }
  std::vector<std::string> risks;
  std::vector<std::string> sentences;
  if (!unlimited.empty()) {
    risks.push_back(fmt::format("no {} timeout", listed(unlimited, " or ")));
    sentences.emplace_back("A call can block for ever, with no exception.");
  }
  const JudgedRoute* on_defaults = first([&](const JudgedRoute& one) {
    return one.route->default_limit && one.route->counts[Count::queued] != 0 && would_a_size_help(one, findings);
  });
  if (on_defaults != nullptr) {
    const Counts& counts = on_defaults->route->counts;
    const bool by_total = on_defaults->pool->limit != 0 && counts[Count::queued_on_total] * 2 > counts[Count::queued];
    settings.emplace_back("default_limits");
    fixes.push_back(say(by_total ? Word::pool_limit : Word::route_limit));
    risks.emplace_back("a limit equal to the default");
    sentences.push_back(fmt::format("Callers have queued on a limit of {}, which is equal to the default.",
                                    by_total ? on_defaults->pool->limit : on_defaults->route->limit));
  }
  if (settings.empty()) return std::nullopt;

  Finding finding = service.finding(Kind::risky_config, *routes.front(), pool.made_at, settings.size());
  const auto named_alike = [&](const JudgedRoute* one) { return one->route->name == finding.route; };
  if (!std::ranges::all_of(routes, named_alike)) finding.route.clear();
  // Nearly every pool has this finding, and the line that made it says enough.
  finding.stack = nullptr;
  finding.evidence["settings"] = settings;
  finding.headline = listed(risks, ", and ");
  finding.summary = listed(sentences, " ");
  finding.advice = fmt::format("Fix: set {}.", listed(fixes));
  return finding;
}

}  // namespace

void find_risky_settings(const JudgedProcess& service, std::vector<Finding>& findings) {
  std::map<std::pair<std::string_view, std::string_view>, Routes> by_pool;
  for (const std::vector<JudgedRoute>& routes : service.pools) {
    for (const JudgedRoute& judged : routes) {
      if (judged.pool->open || service.process.exited)
        by_pool[{judged.pool->name, judged.pool->client}].push_back(&judged);
    }
  }
  const size_t causes = findings.size();
  for (const auto& [names, routes] : by_pool) {
    if (std::optional<Finding> finding = examine(service, routes, std::span(findings).first(causes)))
      findings.push_back(std::move(*finding));
  }
}

}  // namespace leasewatch
