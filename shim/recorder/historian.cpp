#include "shim/recorder/historian.h"

#include <algorithm>
#include <utility>

namespace leasewatch::shim {
namespace {

// A response is slow at this many times the norm, provided that the difference is more than scheduling noise.
constexpr double kSlowFactor = 4;
constexpr double kSlowMarginMs = 200;
constexpr uint32_t kResponsesForNorm = 5;
// The norm is a mean over about this many responses, or two minutes of ticks if those hold more.
constexpr uint32_t kNormMemory = 1000;
constexpr uint32_t kMostWeightPerTick = 10;
// Slow responses that starve nobody for this long are the new norm.
constexpr Millis kAcceptSlowAfterMs = 300'000;

}  // namespace

Historian::Historian(table::Table& table, const Inspector& inspector) : table_(table), inspector_(inspector) {
  table.header.now_ms.set(now_ms());
  table.header.interval.set(1);
}

table::Interval& Historian::open_interval(table::RouteId id, uint32_t number) {
  table::Cell<uint32_t>& written = table_.routes[id].intervals;
  table::History& history = table_.histories[id];
  if (written.get() != 0) {
    table::Interval& last = history[(written.get() - 1) % table::kHistoryLength];
    if (last.number.get() == number) return last;
  }
  table::Interval& next = history[written.get() % table::kHistoryLength];
  next = {};
  next.number.publish(number);
  written.publish(written.get() + 1);
  return next;
}

void Historian::update_norm(table::RouteId id, const Counts& news, Millis ran_ms) {
  table::Route& route = table_.routes[id];
  Memory& memory = memories_[id];
  const double mean_ms = static_cast<double>(news[Count::response_ms]) / static_cast<double>(news[Count::responses]);
  if (memory.norm_weight >= kResponsesForNorm && mean_ms > memory.norm_ms) {
    if (news[Count::queued] != 0 || table::occupancy_of(route).waiting != 0) return;
    const bool slow = news[Count::slow_responses] != 0;
    memory.off_norm_ms = slow ? memory.off_norm_ms + ran_ms : 0;
    if (slow && memory.off_norm_ms < kAcceptSlowAfterMs) return;
  }

  const auto weight = static_cast<uint32_t>(std::min<uint64_t>(news[Count::responses], kMostWeightPerTick));
  memory.norm_weight = std::min(memory.norm_weight + weight, kNormMemory);
  memory.norm_ms += (mean_ms - memory.norm_ms) * weight / memory.norm_weight;
  if (memory.norm_weight < kResponsesForNorm) return;
  route.norm_us.set(clamp_ms(static_cast<Millis>(memory.norm_ms * 1000)));
  route.slow_after_ms.set(
      clamp_ms(static_cast<Millis>(std::max(memory.norm_ms * kSlowFactor, memory.norm_ms + kSlowMarginMs))));
}

uint64_t Historian::record(Millis now, Millis ran_ms, bool paused) {
  ran_ms_ += ran_ms;
  const auto number = static_cast<uint32_t>(ran_ms_ / table::kIntervalMs + 1);
  uint64_t grants = 0;
  for (table::RouteId id = 1, routes = table_.header.routes.acquire(); id < routes; ++id) {
    table::Route& route = table_.routes[id];
    const table::Occupancy occupancy = table::occupancy_of(route);
    const uint32_t demand = occupancy.leased + occupancy.waiting;
    Counts news{};
    bool eventful = demand != 0;
    for (size_t count = 0; count < news.size(); ++count) {
      const uint64_t total = table::total_of(route, static_cast<Count>(count));
      news[count] = total - std::exchange(memories_[id].recorded[count], total);
      eventful = eventful || news[count] != 0;
    }
    if (!eventful) continue;
    grants += news[Count::grants];

    table::Interval& interval = open_interval(id, number);
    for (size_t count = 0; count < news.size(); ++count) {
      interval.counts[count].set(clamp_ms(static_cast<Millis>(interval.counts[count].get() + news[count])));
    }
    interval.peak_leased.raise(std::max(route.peak_leased.exchange(occupancy.leased), occupancy.leased));
    interval.peak_demand.raise(std::max(route.peak_demand.exchange(demand), demand));
    for (size_t step = 0; step < kAgeSteps.size(); ++step) {
      interval.holders_older_than[step].raise(inspector_.holders_older_than(id)[step]);
    }
    interval.ended_ms.set(now);
    if (paused) interval.paused.set(true);
    if (!interval.paused.get() && news[Count::responses] != 0) update_norm(id, news, ran_ms);
    // Naming a stack is most of a tick's cost, and a route with no queue needs few.
    if (interval.number.get() != memories_[id].sampled_in || news[Count::queued] != 0) route.wants_sample.set(true);
    memories_[id].sampled_in = number;
  }
  table_.header.interval.set(number);
  table_.header.now_ms.publish(now);
  return grants;
}

}  // namespace leasewatch::shim
