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

void explain_tasks(Finding& finding, const Holders& holders) {
  finding.doing = Doing::gone;
  finding.busy_at.reset();
  finding.busy_stack = nullptr;
  finding.busy_note.clear();
  finding.summary = fmt::format(
      "{} taken by tasks that can be suspended. Each thread that took one is now blocked, waiting on the same pool. A "
      "suspended holder runs on no thread, and the waiters block the threads that could resume it.",
      counted(holders.size(), "lease") + (holders.size() == 1 ? " was" : " were"));
}

void explain_nested(Finding& finding, const Holders& holders) {
  const Lease& waiter = *holders.front()->own_wait;
  finding.waiter_stack = waiter.stack ? waiter.stack : finding.busy_stack;
  const std::optional<Location> inner = site_location(finding.waiter_stack);
  if (inner) finding.evidence["inner_site"] = to_string(*inner);
  const Description& description = *finding.grounds.description;
  const bool by_task = description.knows(Trait::names_tasks);
  const bool tasks = !by_task && description.outermost(Word::task, finding.stack) != nullptr &&
                     nesting_of(finding.stack, waiter.stack) != Nesting::certain;
  if (tasks) {
    explain_tasks(finding, holders);
  } else {
    const std::string outer_method = method_behind_proxy(finding.stack);
    const std::string inner_method = innermost_proxied_method(finding.waiter_stack);
    finding.summary =
        fmt::format("{}{} {} still open while {} {} waits on the same pool{}{}.", counted(holders.size(), "lease"),
                    outer_method.empty() ? "" : " for " + outer_method, holders.size() == 1 ? "is" : "are",
                    holders.size() == 1 ? "its" : "each one's", by_task ? "holder" : "thread",
                    inner ? ", at " + to_string(*inner) : "", inner_method.empty() ? "" : ", for " + inner_method);
  }
  finding.advice = fmt::format(
      "{} A restart clears it until the next such burst; a bigger pool helps only while it has more slots than there "
      "are {}.\nFix: {}.",
      waiter.timeouts[Timeout::lease] == kTimeoutUnlimited
          ? "With no lease timeout, it never recovers once every slot is held this way."
          : "It clears when the waiting calls time out.",
      tasks     ? "tasks"
      : by_task ? "concurrent callers"
                : "threads",
      description.say(tasks ? Word::resume : Word::unnest, finding.waiter_stack, finding.stack));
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
  const std::string_view peer = say(finding, Word::peer);
  const std::string_view handshake_timeout = say(finding, Word::handshake_timeout);
  if (phases.contains("connecting") || handshake_timeout.empty()) {
    finding.advice = fmt::format(
        "It recovers when the {0} accepts connections again. Neither a restart nor a bigger pool helps.\nFix: check "
        "the {0}'s listen backlog, DNS, proxy and firewall, and keep {1} short.",
        peer, say(finding, Word::connect_timeout));
    return;
  }
  finding.advice = fmt::format(
      "{} A bigger pool does not help.\nFix: check the proxy and the {}'s TLS, and set {}. The connect timeout does "
      "not always cover a handshake.",
      connect_timeouts != 0
          ? "It recovers when handshakes are answered again."
          : "Unless a timeout covers the handshake, only a restart or the peer's closing frees these slots.",
      peer, handshake_timeout);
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
  finding.summary =
      fmt::format("{} been out for {} or more and {} still in use{}.",
                  counted(holders.size(), "lease") + (holders.size() == 1 ? " has" : " have"),
                  format_duration(least(holders, &Lease::held_ms)), holders.size() == 1 ? "is" : "are",
                  finding.grounds.description->knows(Trait::exchanges) ? ", as streams and long polls are" : "");
  finding.grounds.size_helps = true;
  finding.advice =
      "It recovers as they end. A restart does not help; a pool with more slots than long calls does.\nFix: give the "
      "long calls a pool of their own.";
}

// Holders that give up at their connect timeout never grow old enough for a verdict of their own.
Holders timing_out(const JudgedRoute& judged, const Counts& recent) {
  Holders holders;
  if (recent[Outcome::connect_timeout] == 0) return holders;
  for (const Holder& holder : judged.holders) {
    if (is_connecting(*holder.lease) && holder.verdict.value_or(Kind::connect_stall) == Kind::connect_stall)
      holders.push_back(&holder);
  }
  return holders;
}

// The slots whose holders have a verdict that is at least this bad.
double count_slots(const Contention& contention, Kind mildest) {
  uint64_t count = 0;
  for (const JudgedRoute* judged : contention.routes) {
    count += judged->route->lost_by_library;
    for (const Holder& holder : judged->holders) {
      if (holder.verdict && *holder.verdict <= mildest && !holder.lease->orphaned) ++count;
    }
  }
  return static_cast<double>(count);
}

class Reporter {
 public:
  Reporter(const JudgedProcess& service, const Contention& contention, Findings& findings)
      : service_(service), contention_(contention), findings_(findings) {}

  void add(Kind kind, const JudgedRoute& judged, const Holders& holders, std::string_view doing, const auto& explain) {
    Finding& finding = findings_.emplace_back(service_.finding(kind, judged, holders));
    finding.headline = fmt::format("{} {}{}", slots(holders.size(), contention_.limit), doing,
                                   note_victims(finding, contention_.routes));
    explain(finding, holders);
    if (kind != Kind::nested_lease) finding.summary += note_sockets(finding, holders);
    finding.summary += note_missing_site(finding, holders.front()->lease->adopted);
  }

  void add_each_site(Kind kind, const JudgedRoute* const& judged, std::string_view doing, const auto& explain) {
    for (const Holders& holders : service_.by_site({&judged, 1}, kind)) add(kind, *judged, holders, doing, explain);
  }

 private:
  const JudgedProcess& service_;
  const Contention& contention_;
  Findings& findings_;
};

}  // namespace

void find_blocked_holders(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  const bool many_blocked = contention.is_large_share(count_slots(contention, Kind::long_holders));
  const bool deadlocked = count_slots(contention, Kind::abandoned) >= contention.limit;
  Reporter reporter(service, contention, findings);
  for (const JudgedRoute* const& judged : contention.routes) {
    const Counts recent = recent_counts(service.process, *judged->route, kRecentConnectSeconds);
    const auto explain_connects = [&](Finding& finding, const Holders& holders) {
      explain_stall(finding, holders, recent[Outcome::connect_timeout]);
    };
    const Holders connecting = timing_out(*judged, recent);
    const bool stalls = contention.is_large_share(static_cast<double>(connecting.size())) &&
                        connecting.size() * 2 >= judged->holders.size();
    if (stalls) reporter.add(Kind::connect_stall, *judged, connecting, "stuck connecting", explain_connects);
    if (!many_blocked) continue;

    for (const Holders& holders : service.by_site({&judged, 1}, Kind::nested_lease)) {
      const auto waited_long = [](const Holder* holder) { return holder->own_wait->held_ms >= kLongInnerWaitMs; };
      if (deadlocked || std::ranges::any_of(holders, waited_long))
        reporter.add(Kind::nested_lease, *judged, holders, "held by waiting threads", explain_nested);
    }
    if (!stalls) reporter.add_each_site(Kind::connect_stall, judged, "stuck connecting", explain_connects);
    reporter.add_each_site(Kind::hung_read, judged, "blocked in a read", explain_hung);
  }
}

void find_long_holders(const JudgedProcess& service, const Contention& contention, Findings& findings) {
  if (!contention.is_large_share(count_slots(contention, Kind::long_holders))) return;
  Reporter reporter(service, contention, findings);
  for (const JudgedRoute* const& judged : contention.routes)
    reporter.add_each_site(Kind::long_holders, judged, "held by long calls", explain_long);
}

}  // namespace leasewatch
