#pragma once

// The keys of the JSON report, for its writer and its reader.

#include "agent/model/report.h"

namespace leasewatch {

// Each record's keys are listed once, for both directions, in the order in which they are written.
template <class Record, class Visit>
void each_field(Record& record, Visit visit) {
  using Type = std::remove_const_t<Record>;
#define FIELD(name) visit(#name, record.name)
  if constexpr (std::is_same_v<Type, Location>) {
    FIELD(file), FIELD(function), FIELD(line);
  } else if constexpr (std::is_same_v<Type, Finding>) {
    FIELD(active), FIELD(advice), FIELD(certainty), FIELD(client), FIELD(count), FIELD(evidence), FIELD(headline);
    FIELD(kind), FIELD(labels), FIELD(pid), FIELD(pool), FIELD(route), FIELD(service), FIELD(site), FIELD(stack),
        FIELD(summary);
    FIELD(waiter_stack), FIELD(site_note), FIELD(busy_at), FIELD(busy_stack), FIELD(busy_note), FIELD(doing);
    FIELD(caused_by), FIELD(ended_ago_ms), FIELD(reclaimed), FIELD(tests), FIELD(known), FIELD(rank), FIELD(tone);
  } else if constexpr (std::is_same_v<Type, RouteName>) {
    FIELD(pool), FIELD(route);
  } else if constexpr (std::is_same_v<Type, HoldTime>) {
    FIELD(looks), FIELD(site);
  } else if constexpr (std::is_same_v<Type, LeaseGroup>) {
    FIELD(before_attach), FIELD(count), FIELD(estimated), FIELD(newest_ms), FIELD(oldest_ms), FIELD(past_deadline);
    FIELD(phase), FIELD(site), FIELD(sockets), FIELD(stack), FIELD(status), FIELD(threads), FIELD(timeouts);
    FIELD(unread_bytes), FIELD(busy_at), FIELD(busy_stack), FIELD(doing), FIELD(why_no_site);
  } else if constexpr (std::is_same_v<Type, SocketReport>) {
    FIELD(closes), FIELD(connects), FIELD(idle), FIELD(leased), FIELD(retransmits), FIELD(unread_bytes);
  } else if constexpr (std::is_same_v<Type, TimelinePoint>) {
    FIELD(leased), FIELD(seconds_ago), FIELD(timeouts), FIELD(waiting);
  } else if constexpr (std::is_same_v<Type, RouteReport>) {
    FIELD(abandoned_withdrawn), FIELD(client), FIELD(discarded), FIELD(exited), FIELD(holders), FIELD(idle);
    FIELD(labels), FIELD(leaked), FIELD(leased), FIELD(leases), FIELD(limit), FIELD(open_pools), FIELD(pid);
    FIELD(pool), FIELD(pool_leased), FIELD(pool_limit), FIELD(releases), FIELD(retries), FIELD(reused), FIELD(route);
    FIELD(service), FIELD(sockets), FIELD(stacks_skipped), FIELD(status), FIELD(timeline), FIELD(timeouts);
    FIELD(wait_timeouts), FIELD(waiters), FIELD(waiting), FIELD(hold_ms), FIELD(hold_norm_ms), FIELD(hold_times);
    FIELD(reclaimed), FIELD(unjudged), FIELD(incomplete), FIELD(health), FIELD(tone), FIELD(note);
  } else if constexpr (std::is_same_v<Type, Unseen>) {
    FIELD(client), FIELD(pid), FIELD(reason), FIELD(service);
  } else if constexpr (std::is_same_v<Type, PeerReport>) {
    FIELD(closes), FIELD(connects), FIELD(peer), FIELD(retransmits), FIELD(sockets), FIELD(stalled),
        FIELD(unread_bytes);
  } else if constexpr (std::is_same_v<Type, UnpooledSockets>) {
    FIELD(exited), FIELD(kernel_only), FIELD(labels), FIELD(peers), FIELD(pid), FIELD(service);
  } else if constexpr (std::is_same_v<Type, News>) {
    FIELD(pool), FIELD(route), FIELD(service), FIELD(text);
  } else if constexpr (std::is_same_v<Type, IncidentSummary>) {
    FIELD(name), FIELD(time), FIELD(title), FIELD(saved_for);
  } else if constexpr (std::is_same_v<Type, BlindSpot>) {
    FIELD(hides_leases), FIELD(kind), FIELD(remedy), FIELD(text), FIELD(what);
  } else if constexpr (std::is_same_v<Type, Step>) {
    FIELD(findings), FIELD(route);
  } else if constexpr (std::is_same_v<Type, Story>) {
    FIELD(chain), FIELD(steps), FIELD(tone);
  } else if constexpr (std::is_same_v<Type, Verdict>) {
    FIELD(all_clear), FIELD(trouble), FIELD(tone), FIELD(summary), FIELD(stories), FIELD(blind_spots);
  } else {
    FIELD(schema), FIELD(time), FIELD(kernel), FIELD(kernel_reason), FIELD(abandoned_after_ms), FIELD(processes);
    FIELD(verdict), FIELD(saved_for), FIELD(findings), FIELD(routes), FIELD(unpooled), FIELD(unseen), FIELD(dropped);
  }
#undef FIELD
}

inline const auto& names_of(Kind /*value*/) { return kKindNames; }
inline const auto& names_of(Certainty /*value*/) { return kCertaintyNames; }
inline const auto& names_of(Doing /*value*/) { return kDoingNames; }
inline const auto& names_of(Status /*value*/) { return kStatusNames; }
inline const auto& names_of(RouteHealth /*value*/) { return kHealthNames; }
inline const auto& names_of(Tone /*value*/) { return kToneNames; }
inline const auto& names_of(Blindness /*value*/) { return kBlindnessNames; }

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

}  // namespace leasewatch
