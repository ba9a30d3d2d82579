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

void add_counts(Counters<table::Cell<uint32_t>>& counts, const Counters<uint64_t>& news) {
  for (size_t count = 0; count < news.size(); ++count) {
    counts[count].set(clamp_ms(static_cast<Millis>(counts[count].get() + news[count])));
  }
}

}  // namespace

Historian::Historian(TableView& table, Catalog& catalog, Inspector& inspector, const StackBudget& budget)
    : table_(table), catalog_(catalog), inspector_(inspector), budget_(budget) {
  table.header.now_ms.set(now_ms());
  table.header.interval.set(1);
}

table::Interval& Historian::open_interval(table::RouteId id, uint32_t number) {
  table::Cell<uint32_t>& written = table_.routes[id].intervals;
  auto& history = table_.histories[id].seconds;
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

void Historian::update_pace(table::RouteId id, uint64_t grants, Millis ran_ms) {
  int64_t& pace = memories_[id].leases_per_second;
  pace = pace * std::max(1000 - ran_ms, Millis{0}) / 1000 + static_cast<int64_t>(grants);
  table::Switch& flooded = table_.routes[id].flooded;
  if (const bool now = budget_.is_flood(pace); now != (flooded.get() != 0)) flooded.set(now);
}

void Historian::update_norms(table::RouteId id, const Counts& news, const Tick& tick) {
  table::Route& route = table_.routes[id];
  Memory& memory = memories_[id];
  const bool callers_queue = news[Count::queued] != 0 || table::occupancy_of(route).waiting != 0;
  memory.responses.update(news[Count::responses], news[Count::response_ms], callers_queue, tick.ran_ms);
  if (memory.responses.is_known()) {
    route.norm_us.set(in_us(memory.responses));
    route.slow_after_ms.set(clamp_ms(static_cast<Millis>(slow_after(memory.responses.ms()))));
  }
  // A norm that was learnt from a queue would call any incident usual. A queue may have gaps, so it counts if there was
  // one while these leases were out.
  const uint64_t releases = releases_in(news);
  const auto out_ms = static_cast<Millis>(news[Count::hold_ms] / std::max(releases, uint64_t{1})) + tick.ran_ms;
  const bool queued = callers_queue || (route.contended_ms.get() != 0 && tick.now - route.contended_ms.get() <= out_ms);
  if (queued && !memory.holds.is_known()) return;
  memory.holds.update(releases, news[Count::hold_ms], queued, tick.ran_ms);
  if (memory.holds.is_known()) route.hold_norm_us.set(in_us(memory.holds));
}

void Historian::add_to_minute(table::RouteId id, uint32_t number, const Counts& news) {
  table::Minute& minute = table_.histories[id].minutes[number % table::kMinutesKept];
  if (minute.number.get() != number) {
    minute.counts = {};
    minute.number.publish(number);
  }
  add_counts(minute.counts, news);
}

void Historian::record_route(table::RouteId id, const Counts& news, const Tick& tick) {
  table::Route& route = table_.routes[id];
  const table::Occupancy occupancy = table::occupancy_of(route);
  const uint32_t demand = occupancy.leased + occupancy.waiting;
  route.active_ms.set(tick.now);
  route.calls_at_tick.set(table::calls_of(route));

  table::Interval& interval = open_interval(id, tick.interval);
  add_counts(interval.counts, news);
  add_to_minute(id, table::minute_of(tick.interval), news);
  interval.peak_leased.raise(std::max(route.peak_leased.exchange(occupancy.leased), occupancy.leased));
  interval.peak_demand.raise(std::max(route.peak_demand.exchange(demand), demand));
  for (size_t step = 0; step < kAgeSteps.size(); ++step) {
    interval.holders_older_than[step].raise(inspector_.holders_older_than(id)[step]);
  }
  interval.ended_ms.set(tick.now);
  if (tick.paused) interval.paused.set(true);
  if (!interval.paused.get()) update_norms(id, news, tick);
  // Naming a stack is most of a tick's cost, and a route with no queue needs few.
  const bool sampled = std::exchange(memories_[id].sampled_in, tick.interval) == tick.interval;
  if (!sampled || news[Count::queued] != 0) route.wants_sample.set(true);
}

int64_t Historian::record(Millis now, Millis ran_ms, bool paused) {
  ran_ms_ += ran_ms;
  const auto number = static_cast<uint32_t>(ran_ms_ / table::kIntervalMs + 1);
  const uint32_t routes = table_.header.routes.acquire();
  if (!memories_.reach(routes - 1)) table_.header.dropped(Dropped::routes).add(1);
  int64_t fastest = 0;
  for (uint32_t slot = 1; slot < std::min<size_t>(routes, memories_.size()); ++slot) {
    const table::Route& route = table_.routes[slot];
    const table::RouteId id = route.id.acquire();
    if (id == 0) continue;
    Memory& memory = memories_[slot];
    if (memory.route != id) (memory = {}).route = id;
    const table::Occupancy occupancy = table::occupancy_of(route);
    Counts news{};
    bool eventful = occupancy.leased != 0 || occupancy.waiting != 0;
    for (size_t count = 0; count < news.size(); ++count) {
      const uint64_t total = table::total_of(route, count);
      news[count] = total - std::exchange(memory.recorded[count], total);
      eventful = eventful || news[count] != 0;
    }
    if (!eventful && memory.leases_per_second == 0) continue;
    catalog_.if_current(id, [&](const table::Route&) {
      update_pace(id, news[Count::grants], ran_ms);
      fastest = std::max(fastest, memory.leases_per_second);
      if (eventful) record_route(id, news, {now, ran_ms, number, paused});
    });
  }
  table_.header.interval.set(number);
  table_.header.wall_ms.set(wall_ms());
  table_.header.now_ms.publish(now);
  return fastest;
}

}  // namespace leasewatch::shim
