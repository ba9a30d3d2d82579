// slow_close: the holders are inside a close that reads a body to its end.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/evidence.h"
#include "agent/diagnose/route_status.h"

namespace leasewatch {

void find_slow_close(const JudgedProcess& service, const Contention& contention, const TimeSpent& spent,
                     Findings& findings) {
  const double share = spent.share(Doing::closing);
  if (!spent.is_enough() || share <= 0.5) return;
  const TimeSpent::Sample& typical =
      *spent.commonest([](const TimeSpent::Sample& one) { return one.work.doing == Doing::closing; });
  const auto suffers = [&](const JudgedRoute* one) { return callers_suffer(service.process, *one->route); };
  if (!std::ranges::any_of(contention.routes, suffers) || service.is_exempt(typical.taken_at)) return;

  Finding& finding =
      findings.emplace_back(finding_from(service, contention, Kind::slow_close, typical, " being closed"));
  finding.evidence["looks"] = spent.by_doing();
  finding.summary = fmt::format(
      "In {}% of {} looks, the holders were inside close, which reads the rest of the body so that the connection can "
      "be used again.",
      std::lround(share * 100), spent.looks());
  finding.summary += note_missing_site(finding);
  finding.advice = fmt::format(
      "Each slot comes back when its whole body has arrived. A bigger pool only lets more of them download.\nFix: {}.",
      finding.grounds.description->say(Word::abort, finding.busy_stack, finding.stack));
}

}  // namespace leasewatch
