#include "shim/recorder/historian.h"

#include <algorithm>
#include <utility>

namespace leasewatch::shim {
namespace {

Millis wall_ms() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

// Never 0, which means that there is no norm.
uint32_t in_us(const Norm& norm) { return std::max(clamp_ms(static_cast<Millis>(norm.ms() * 1000)), 1U); }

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

void Historian::update_norms(table::RouteId id, const Counts& news, Millis ran_ms) {
  table::Route& route = table_.routes[id];
  Memory& memory = memories_[id];
  const bool callers_queue = news[Count::queued] != 0 || table::occupancy_of(route).waiting != 0;
  memory.responses.update(news[Count::responses], news[Count::response_ms], callers_queue, ran_ms);
  if (memory.responses.is_known()) {
    route.norm_us.set(in_us(memory.responses));
    route.slow_after_ms.set(clamp_ms(static_cast<Millis>(slow_after(memory.responses.ms()))));
  }
  // A norm that was learnt from a queue would call any incident usual.
  if (callers_queue && !memory.holds.is_known()) return;
  memory.holds.update(releases_in(news), news[Count::hold_ms], callers_queue, ran_ms);
  if (memory.holds.is_known()) route.hold_norm_us.set(in_us(memory.holds));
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
      const uint64_t total = table::total_of(route, count);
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
    if (!interval.paused.get()) update_norms(id, news, ran_ms);
    // Naming a stack is most of a tick's cost, and a route with no queue needs few.
    if (interval.number.get() != memories_[id].sampled_in || news[Count::queued] != 0) route.wants_sample.set(true);
    memories_[id].sampled_in = number;
  }
  table_.header.interval.set(number);
  table_.header.wall_ms.set(wall_ms());
  table_.header.now_ms.publish(now);
  return grants;
}

}  // namespace leasewatch::shim
