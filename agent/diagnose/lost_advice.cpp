#include "agent/diagnose/lost_advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/diagnose/evidence.h"
#include "agent/diagnose/lost_pattern.h"
#include "agent/util/text.h"
#include "shim/jvm/protocol.h"

namespace leasewatch {
namespace {

std::string outlook(const Finding& finding, const JudgedRoute& judged, const Holders& holders) {
  const Description& pool = *finding.grounds.description;
  const bool proven = finding.kind == Kind::leaked;
  if (std::ranges::all_of(holders, [](const Holder* one) { return one->lease->taken_back.has_value(); })) {
    if (finding.reclaimed != 0) return "The slots are back in the pool, and the same code will lose more.";
    return "The slots are back in the pool, but each was unusable until then.";
  }
  if (pool.knows(Trait::collector_returns)) return "A lost one comes back only when the garbage collector finds it.";
  if (judged.route->counts[Outcome::expired] != 0) return "The pool takes a lease back by force once it is old enough.";
  if (limit_of(*judged.pool, *judged.route) == 0)
    return "No limit is known, so no caller waits for them, but each keeps a connection open.";
  std::string text = pool.knows(Trait::reclaims_by_age) ? "Unless the pool is set to take old leases back, it" : "It";
  text += proven ? " will not recover." : " recovers only if the caller comes back.";
  text += " A restart clears it; a bigger pool only delays it.";
  if (const std::string_view evictor = say(finding, Word::evictor); !evictor.empty()) text.append(" ").append(evictor);
  return text;
}

std::string commands(const Finding& finding, const Process& process, const JudgedRoute& judged) {
  const Description& pool = *finding.grounds.description;
  if (process.exited || !judged.pool->open || finding.reclaimed == finding.count || !pool.knows(Trait::reclaimable))
    return {};
  const bool unwatched = std::ranges::count(process.unseen, jvm::kAfterTheLook, &UnseenClient::client) != 0;
  const std::string first = unwatched ? fmt::format(" After `leasewatch attach {}`,", finding.pid) : "";
  if (finding.kind == Kind::leaked)
    return fmt::format("{} `leasewatch reclaim {}` gives the slots back with no restart.", first, finding.pid);
  return fmt::format(
      "{0} `leasewatch prove {1}` shows whether they are lost, and `leasewatch reclaim {1}` gives back those that are.",
      first, finding.pid);
}

// The application's interceptors that a framework hands the response back through, innermost first.
std::vector<std::string> interceptors_of(const Finding& finding) {
  const Frame* chain = finding.grounds.description->outermost(Word::passes_on, finding.stack);
  std::vector<std::string> frames;
  for (const Frame* frame = finding.stack.get(); chain != nullptr && frame != chain; frame = frame->caller.get()) {
    if (frame->owner == Owner::application) frames.push_back(to_string(frame->location));
  }
  return frames;
}

// A loop that opens and never closes looks just like one that needs them all.
// This gives how many such a loop has open, or 0.
ptrdiff_t open_in_one_loop(const Finding& finding, const JudgedRoute& judged, const Holders& holders) {
  const Lease* waiter = sole_waiter(holders);
  const Frame* waits_at = waiter != nullptr ? site_of(waiter->stack) : nullptr;
  if (finding.kind != Kind::abandoned || waits_at == nullptr || !finding.site ||
      waits_at->location.function != finding.site->function)
    return 0;
  return std::ranges::count(judged.holders, waiter, &Holder::own_wait);
}

std::string fix_for(Finding& finding, const Route& route, const Holders& holders) {
  const std::string_view held = say(finding, Word::held);
  const Frame* called = called_by_site(finding.stack);
  const bool through_library =
      called != nullptr && called->owner == Owner::library && !finding.grounds.description->is_own(called->location);
  if (through_library && sets_apart(Mark::interrupted, route, holders)) {
    return fmt::format(
        "this line calls {}, and if that threw on the interrupt, the library dropped the {} and the caller never got "
        "one. Upgrade that library, or cancel these calls without interrupting them",
        short_name(called->location.function), held);
  }
  if (sets_apart(Mark::close_failed, route, holders))
    return "the caller did close, and the close failed before it gave the connection back. Find that exception in the "
           "service's log, and upgrade the library that wraps the body";
  if (sets_apart(Mark::compressed, route, holders)) {
    return fmt::format(
        "only compressed responses are lost, so look at what wraps or replaces the body, such as a logging filter, and "
        "make it close the original stream. If there is nothing of the kind, {}",
        say(finding, Word::return_lease));
  }
  if (const std::vector<std::string> passed = interceptors_of(finding); !passed.empty()) {
    finding.evidence["interceptors"] = passed;
    return fmt::format("the {0} had to pass back through {1}. {2} must close it before throwing or replacing it", held,
                       listed(passed, " and then "),
                       passed.size() == 1 ? "That" : "Any of these may have dropped it, and each");
  }
  return std::string(say(finding, Word::return_lease));
}

}  // namespace

const Lease* sole_waiter(const Holders& holders) {
  const Lease* waiter = holders.front()->own_wait;
  return std::ranges::all_of(holders, [&](const Holder* one) { return one->own_wait == waiter; }) ? waiter : nullptr;
}

void advise_on_loss(Finding& finding, const Process& process, const JudgedRoute& judged, const Holders& holders) {
  if (const ptrdiff_t open = open_in_one_loop(finding, judged, holders); open > 1) {
    finding.grounds.size_helps = true;
    const bool own_limit = limit_of(*judged.pool, *judged.route) == judged.route->limit;
    finding.advice = fmt::format(
        "One thread holds {} and wants more, so it waits for itself.\nFix: if it needs them all at once, raise {} to "
        "the number that it opens. Otherwise close each before opening the next.",
        open, say(finding, own_limit ? Word::route_limit : Word::pool_limit));
    return;
  }
  finding.advice = fmt::format("{}{}\nFix: {}.", outlook(finding, judged, holders), commands(finding, process, judged),
                               fix_for(finding, *judged.route, holders));
}

}  // namespace leasewatch
