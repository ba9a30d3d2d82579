#include "agent/diagnose/diagnose.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/judged.h"

namespace leasewatch {
namespace {

// Timeouts and a peer that is down discard connections, and that is no second cause.
void drop_side_effects(std::vector<Finding>& findings) {
  std::map<RouteName, Kind> causes;
  for (const Finding& finding : findings) {
    if (kKinds[finding.kind].nature == Nature::starvation && finding.kind != Kind::pool_too_small)
      causes.try_emplace({finding.pool, finding.route}, finding.kind);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    const auto cause = causes.find({finding.pool, finding.route});
    if (cause == causes.end()) return false;
    if (cause->second == Kind::cannot_connect)
      return finding.kind == Kind::connection_churn || finding.kind == Kind::stale_connections;
    return finding.grounds.discard_reason == Outcome::io_error;
  });
}

// A call through a proxy says little by itself, so the method behind it is named too.
void name_proxied_method(Finding& finding) {
  const std::string method = method_behind_proxy(finding.stack);
  if (method.empty() || finding.stack == finding.grounds.made_at) return;
  const std::string_view scope = finding.grounds.description->say(Word::scope, finding.stack);
  finding.site_note = scope.empty() ? "for " + method : fmt::format("for the {} of {}", scope, method);
  if (finding.summary.find(method) == std::string::npos)
    finding.summary += fmt::format(" The call at the site goes to {}.", method);
}

auto identity(const Finding& finding) {
  return std::tie(finding.kind, finding.pool, finding.client, finding.route, finding.site);
}

// A route can be contended under both limits, and pools can share a name. The largest of each finding stands.
void drop_repeats(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, [](const Finding& a, const Finding& b) {
    return identity(a) != identity(b) ? identity(a) < identity(b) : a.count > b.count;
  });
  const auto repeats = std::ranges::unique(findings, {}, identity);
  findings.erase(repeats.begin(), repeats.end());
}

}  // namespace

std::vector<Finding> diagnose(const Process& process, const Settings& settings) {
  const JudgedProcess service(process, settings);
  std::vector<Finding> findings;
  find_lost_leases(service, findings);
  find_connect_failures(service, findings);
  find_starvation_causes(service, findings);
  find_connection_waste(service, findings);
  find_pool_faults(service, findings);
  drop_side_effects(findings);
  find_risky_settings(service, findings);
  drop_repeats(findings);
  std::ranges::for_each(findings, name_proxied_method);
  return findings;
}

}  // namespace leasewatch
