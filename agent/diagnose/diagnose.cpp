#include "agent/diagnose/diagnose.h"

#include <algorithm>
#include <set>

#include "agent/diagnose/case.h"

namespace leasewatch {
namespace {

// Read timeouts discard connections, and that is no second cause.
void drop_side_effects(std::vector<Finding>& findings) {
  std::set<std::pair<std::string, std::string>> slow_routes;
  for (const Finding& finding : findings) {
    if (finding.kind >= Kind::hung_read && finding.kind <= Kind::long_holders)
      slow_routes.emplace(finding.pool, finding.route);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == Kind::connection_churn && slow_routes.contains({finding.pool, finding.route}) &&
           finding.evidence.at("reason") == Fact(std::string(kOutcomeNames[Outcome::io_error]));
  });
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
  const Case at_hand(process, settings);
  std::vector<Finding> findings;
  find_lost_leases(at_hand, findings);
  find_starvation_causes(at_hand, findings);
  find_connection_waste(at_hand, findings);
  find_pool_faults(at_hand, findings);
  drop_side_effects(findings);
  drop_repeats(findings);
  return findings;
}

}  // namespace leasewatch
