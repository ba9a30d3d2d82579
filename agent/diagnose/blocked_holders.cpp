// nested_lease, connect_stall, hung_read and long_holders: callers starve because the holders do not finish.

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/contention.h"
#include "agent/diagnose/evidence.h"
#include "agent/util/duration.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

// Nesting that leaves some slots moving is a cause once the inner calls have waited this long.
constexpr Millis kLongInnerWaitMs = 1000;
constexpr uint32_t kRecentConnectSeconds = 10;

void explain_nested(Finding& finding, const Holders& holders) {
  finding.waiter_stack = holders.front()->own_wait->stack;
  const std::string inner = to_string(site_location(finding.waiter_stack).value_or(Location{}));
  finding.evidence["inner_site"] = inner;
  finding.summary = fmt::format("{} still open while {} waits on the same pool, at {}.",
                                counted(holders.size(), "lease") + (holders.size() == 1 ? " is" : " are"),
                                holders.size() == 1 ? "its thread" : "each one's thread", inner);
  const bool endless = holders.front()->own_wait->timeouts[Timeout::lease] == kTimeoutUnlimited;
  finding.advice = fmt::format(
      "{} A restart clears it until the next such burst; a bigger pool helps only while it has more slots than there "
      "are threads.\nFix: finish and close the first before making the second call, or give the second a pool of its "
      "own.",
      endless ? "With no lease timeout, it never recovers once every slot is held this way."
              : "It clears when the inner calls time out.");
}

void explain_stall(Finding& finding, const Holders& holders, uint64_t connect_timeouts) {
  const Tally phases = note_phases(finding, holders);
  finding.evidence["connect_timeouts"] = static_cast<int64_t>(connect_timeouts);
  finding.summary =
      fmt::format("{} stuck before the request is sent, in {}.",
                  counted(holders.size(), "holder") + (holders.size() == 1 ? " is" : " are"),
                  phases.contains("connecting") ? "DNS or the TCP connect" : "the TLS or proxy handshake");
  if (connect_timeouts != 0) {
    finding.summary +=
        fmt::format(" {} timed out in the last {} s.", counted(connect_timeouts, "connect"), kRecentConnectSeconds);
  }
  finding.advice = fmt::format(
      "It recovers when the upstream accepts connections again. Neither a restart nor a bigger pool helps.\nFix: check "
      "the upstream's listen backlog, DNS, proxy and firewall, and keep {} short.",
      say(finding, Word::connect_timeout));
}

void explain_hung(Finding& finding, const Holders& holders) {
  const Millis silence = least(holders, &Lease::silent_ms);
  finding.certainty = Certainty::suspected;
  finding.evidence["silent_ms"] = silence;
  finding.summary =
      fmt::format("{} blocked in a read with no read timeout, and no byte has come for {}. It may be a long poll.",
                  counted(holders.size(), "holder") + (holders.size() == 1 ? " is" : " are"), format_duration(silence));
  finding.advice = fmt::format(
      "It will not recover unless the upstream answers or closes. A restart clears it; a bigger pool only delays "
      "it.\nFix: set {}.",
      say(finding, Word::read_timeout));
}

void explain_long(Finding& finding, const Holders& holders) {
  finding.summary = fmt::format("{} been out for {} or more and {} still in use, as streams and long polls are.",
                                counted(holders.size(), "lease") + (holders.size() == 1 ? " has" : " have"),
                                format_duration(least(holders, &Lease::held_ms)), holders.size() == 1 ? "is" : "are");
  finding.advice =
      "It recovers as they end. A restart does not help; a pool with more slots than long calls does.\nFix: give the "
      "long calls a pool of their own.";
}

// Holders that give up at their connect timeout never grow old enough for a verdict of their own.
Holders timing_out(const JudgedRoute& judged, const Counts& recent) {
  Holders holders;
  if (recent[Outcome::connect_timeout] == 0) return holders;
  for (const Holder& holder : judged.holders) {
    if (is_connecting(*holder.lease) && holder.verdict != Kind::leaked) holders.push_back(&holder);
  }
  return holders;
}

}  // namespace

void find_blocked_holders(const Case& at_hand, const Contention& contention, std::vector<Finding>& findings) {
  uint64_t blocked = 0;
  uint64_t deadlocked = 0;
  for (const JudgedRoute* judged : contention.routes) {
    blocked += judged->route->lost_by_library;
    deadlocked += judged->route->lost_by_library;
    for (const Holder& holder : judged->holders) {
      if (!holder.verdict || holder.lease->orphaned) continue;
      ++blocked;
      if (*holder.verdict <= Kind::abandoned) ++deadlocked;
    }
  }

  for (const JudgedRoute* const& judged : contention.routes) {
    const auto add = [&](Kind kind, const Holders& holders, std::string_view doing) -> Finding& {
      Finding& finding = findings.emplace_back(at_hand.finding(kind, *judged, holders));
      finding.headline = fmt::format("{} {}{}", slots(holders.size(), contention.limit), doing,
                                     note_victims(finding, contention.routes));
      return finding;
    };
    const auto finish = [&](const Holders& holders) {
      findings.back().summary += note_sockets(findings.back(), holders);
      findings.back().summary += note_missing_site(findings.back(), holders.front()->lease->adopted);
    };

    const Counts recent = recent_counts(at_hand.process, *judged->route, kRecentConnectSeconds);
    const Holders connecting = timing_out(*judged, recent);
    const bool stalls = contention.is_large_share(static_cast<double>(connecting.size())) &&
                        connecting.size() * 2 >= judged->holders.size();
    if (stalls) {
      explain_stall(add(Kind::connect_stall, connecting, "stuck connecting"), connecting,
                    recent[Outcome::connect_timeout]);
      finish(connecting);
    }
    if (!contention.is_large_share(static_cast<double>(blocked))) continue;

    for (const Holders& holders : at_hand.by_site({&judged, 1}, Kind::nested_lease)) {
      const auto waited_long = [](const Holder* holder) { return holder->own_wait->held_ms >= kLongInnerWaitMs; };
      if (deadlocked < contention.limit && !std::ranges::any_of(holders, waited_long)) continue;
      explain_nested(add(Kind::nested_lease, holders, "held by waiting threads"), holders);
    }
    for (const Holders& holders :
         stalls ? std::vector<Holders>{} : at_hand.by_site({&judged, 1}, Kind::connect_stall)) {
      explain_stall(add(Kind::connect_stall, holders, "stuck connecting"), holders, recent[Outcome::connect_timeout]);
      finish(holders);
    }
    for (const Holders& holders : at_hand.by_site({&judged, 1}, Kind::hung_read)) {
      explain_hung(add(Kind::hung_read, holders, "blocked in a read"), holders);
      finish(holders);
    }
    for (const Holders& holders : at_hand.by_site({&judged, 1}, Kind::long_holders)) {
      explain_long(add(Kind::long_holders, holders, "held by long calls"), holders);
      finish(holders);
    }
  }
}

}  // namespace leasewatch
