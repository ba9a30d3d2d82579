#include "agent/gate/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/gate/baseline.h"
#include "agent/model/verdicts.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr std::string_view kNoLease =
    "No lease was observed, so nothing was checked. Make sure that the tests run, that they use a pool that leasewatch "
    "covers, and that their process is started by the command and keeps LD_PRELOAD.";

bool is_let_by(const BlindSpot& spot, const GateRules& rules) {
  // Any tool that connects is such a process, as git is, and only a privileged run would learn of it.
  if (spot.kind == Blindness::kernel_only) return true;
  // Only another client would mend this, so it would keep a project from using the gate at all.
  return spot.kind == Blindness::unseen && !rules.unseen;
}

std::string_view remedy_for(const BlindSpot& spot) {
  if (!spot.remedy.empty()) return spot.remedy;
  return spot.kind == Blindness::unseen ? "Use a client that leasewatch covers, or take `unseen` out of --fail-on."
                                        : "Remove that cause, or start that process with LEASEWATCH_DISABLE=1.";
}

}  // namespace

bool GateRules::fails_on(const Finding& finding) const {
  return !finding.known && std::ranges::count(kinds, finding.kind) != 0;
}

Judgement judge(const Report& report, const GateRules& rules, std::vector<Finding> gone) {
  Judgement judgement{.rules = rules, .gone = std::move(gone)};
  if (rules.empty()) return judgement;
  if (std::ranges::none_of(report.routes, [](const RouteReport& route) { return route.leases != 0; }))
    judgement.blind.emplace_back(kNoLease);
  if (std::ranges::count(rules.kinds, Kind::unclosed_sockets) != 0 && report.kernel == "none") {
    judgement.blind.push_back(
        fmt::format("Only the kernel can show unclosed_sockets, and its evidence is off: {}. See `leasewatch doctor`.",
                    report.kernel_reason));
  }
  for (const BlindSpot& spot : blind_spots_of(report)) {
    if (!spot.hides_leases) continue;
    if (is_let_by(spot, rules)) {
      judgement.unchecked.push_back(spot.text);
    } else {
      judgement.blind.push_back(fmt::format("{} {}", spot.text, remedy_for(spot)));
    }
  }
  if (std::ranges::any_of(report.findings, [&](const Finding& finding) { return rules.fails_on(finding); })) {
    judgement.status = kExitFinding;
  } else if (!judgement.blind.empty()) {
    judgement.status = kExitBlind;
  }
  return judgement;
}

std::string closing_lines(const Report& report, const Judgement& judgement) {
  std::string text;
  std::set<std::string> said;
  const auto say = [&](const std::string& line) {
    if (said.insert(line).second) text += "leasewatch: " + line + '\n';
  };
  if (const auto known = std::ranges::count_if(report.findings, &Finding::known); known != 0)
    say(fmt::format("{} known from the baseline", counted(known, "finding") + (known == 1 ? " is" : " are")));
  for (const Finding& finding : judgement.gone)
    say(fmt::format("gone since the baseline: {} in {}", kKindNames[finding.kind], lasting_place(finding)));
  for (const std::string& pool : judgement.unchecked) say("not checked by the gate: " + pool);
  for (const std::string& reason : judgement.blind) say("failing, because the gate cannot tell. " + reason);
  for (const Finding& finding : report.findings) {
    if (!judgement.rules.fails_on(finding)) continue;
    say(fmt::format("failing on {} {}", kKindNames[finding.kind],
                    finding.site ? "at " + to_string(*finding.site) : "in " + lasting_place(finding)));
  }
  return text;
}

}  // namespace leasewatch
