#include "agent/tables/table_reader.h"

#include <algorithm>
#include <utility>

#include "agent/snapshot/names.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

using table::LeaseState;

// Older looks explain nothing that is still reported.
constexpr uint32_t kLookSeconds = 60;
// Keeps sums and products of forged values far from overflow.
constexpr Millis kLatestMs = Millis{1} << 42;
constexpr uint32_t kLargestCount = 1U << 30;
constexpr uint32_t kHoldersReserved = 32;

uint32_t in_use(const table::Cell<uint32_t>& count, uint32_t capacity) { return std::min(count.acquire(), capacity); }
uint32_t bounded(uint32_t count) { return std::min(count, kLargestCount); }
Millis time_of(const table::Cell<Millis>& cell) { return std::clamp(cell.get(), Millis{0}, kLatestMs); }

template <class Enum>
Enum valid_or_first(Enum value) {
  return value < Enum::size ? value : Enum{};
}

template <class Cells, class Values>
void copy_cells(const Cells& cells, Values& values) {
  std::ranges::transform(cells, values.begin(), [](const auto& cell) { return cell.get(); });
}

// A newer shim may know more outcomes.
template <class T>
void fold_unknown_outcomes(Counters<T>& counts) {
  for (size_t slot = kFirstOutcome + kOutcomeNames.size(); slot < counts.size(); ++slot)
    counts[Outcome::discarded] += std::exchange(counts[slot], 0);
}

// Null if the record has gone to another route. `id` is what is left of the route's after a division by `range`.
Route* route_at(const std::vector<Route*>& routes, table::RouteId id, uint64_t range = uint64_t{1} << 32) {
  const size_t slot = id % table::kMaxRoutes;
  return slot < routes.size() && routes[slot] != nullptr && routes[slot]->id % range == id ? routes[slot] : nullptr;
}

// Call it after reading a record, with the id that it had before.
bool is_still(const table::Cell<uint32_t>& cell, uint32_t id) {
  std::atomic_thread_fence(std::memory_order_acquire);
  return cell.get() == id;
}

template <size_t N>
std::string text_in(const std::array<table::Cell<char>, N>& cells) {
  std::string bytes;
  for (size_t at = 0; at < N; ++at) {
    const char byte = cells[at].get();
    if (byte == '\0') break;
    bytes += byte;
  }
  return printable(bytes);
}

// "hikaricp pool", with no version, so that it is the same after an upgrade.
std::string name_by_client(std::string_view client) {
  const auto* version =
      std::ranges::adjacent_find(client, [](char one, char next) { return one == ' ' && next >= '0' && next <= '9'; });
  const std::string name(client.begin(), version);
  return name.empty() ? "unknown" : name.ends_with("pool") ? name : name + " pool";
}

// "ReviewClient.<init>": the same after a restart, and after an edit that moves the line.
std::string pool_name(const Stack& made_at, std::string_view client) {
  const Frame* site = site_of(made_at);
  if (site == nullptr) return name_by_client(client);
  const std::string& function = site->location.function;
  if (const size_t offset = function.find("+0x"); offset != std::string::npos) return function.substr(0, offset);
  const size_t method = function.rfind('.');
  return method == std::string::npos || method == 0 ? function : function.substr(function.rfind('.', method - 1) + 1);
}

bool has_had_trouble(const Counts& counts) {
  const auto happened = [](uint64_t count) { return count != 0; };
  return counts[Count::queued] != 0 || counts[Count::wait_timeouts] != 0 || counts[Count::closed_pool_calls] != 0 ||
         counts[Count::connect_errors] != 0 || counts[Count::unmatched_connects] != 0 ||
         std::any_of(counts.begin() + kFirstOutcome + 1, counts.end(), happened);
}

std::vector<Interval> read_history(const std::array<table::Interval, table::kHistoryLength>& ring, uint32_t written) {
  std::vector<Interval> history;
  history.reserve(std::min(written, table::kHistoryLength));
  for (uint32_t at = written - std::min(written, table::kHistoryLength); at != written; ++at) {
    const table::Interval& source = ring[at % table::kHistoryLength];
    Interval interval{.number = bounded(source.number.acquire()),
                      .paused = source.paused.get() != 0,
                      .ended_ms = time_of(source.ended_ms),
                      .peak_leased = bounded(source.peak_leased.get()),
                      .peak_demand = bounded(source.peak_demand.get())};
    copy_cells(source.holders_older_than, interval.holders_older_than);
    copy_cells(source.counts, interval.counts);
    fold_unknown_outcomes(interval.counts);
    if (interval.number == 0 || interval.number != source.number.acquire()) continue;
    // The oldest entry may have been reused for the newest second.
    if (!history.empty() && history.back().number >= interval.number) history.clear();
    history.push_back(interval);
  }
  return history;
}

Counts read_minutes(const table::History& history, uint32_t interval) {
  Counts counts{};
  for (const table::Minute& minute : history.minutes) {
    if (uint64_t{minute.number.acquire()} + table::kMinutesKept <= table::minute_of(interval)) continue;
    for (size_t count = 0; count < counts.size(); ++count) counts[count] += minute.counts[count].get();
  }
  fold_unknown_outcomes(counts);
  return counts;
}

}  // namespace

TableReader::TableReader(const table::Table& table, const std::vector<std::string>& libraries, NativeNames* names)
    : table_(table), stacks_(table, libraries, names) {}

Route TableReader::read_route(table::RouteId id, bool pool_complete, bool with_history, uint32_t interval) const {
  const table::Route& source = table_.routes[id % table::kMaxRoutes];
  Route route{.id = id,
              .name = text_in(source.name),
              .limit = bounded(source.limit.get()),
              .default_limit = source.default_limit.get() != 0,
              .leased = bounded(table::occupancy_of(source).leased),
              .idle = bounded(source.idle.get()),
              .lost_by_library = pool_complete ? bounded(source.lost_by_library.get()) : 0,
              .stacks_skipped = source.stacks_skipped.get(),
              .norm_us = source.norm_us.get(),
              .slow_after_ms = source.slow_after_ms.get(),
              .shortest_stale_idle_ms = source.shortest_stale_idle_ms.get(),
              .longest_good_idle_ms = source.longest_good_idle_ms.get()};
  route.leased += route.lost_by_library;
  // Idle connections were counted at the last tick, and some may have been leased since.
  if (route.limit != 0) route.idle = std::min(route.idle, route.limit - std::min(route.leased, route.limit));
  route.hold_norm_us = source.hold_norm_us.get();
  route.connects = {.under_way = bounded(source.connects.under_way.get()),
                    .error = stacks_.text(source.connects.error.get()),
                    .stalled_ms = time_of(source.connects.stalled_ms),
                    .failed_ms = time_of(source.connects.failed_ms),
                    .succeeded_ms = time_of(source.connects.succeeded_ms)};
  for (size_t mark = 0; mark < route.returned_with.size(); ++mark)
    route.returned_with[mark] = source.returned_with[mark].get();
  copy_cells(source.counts, route.counts);
  fold_unknown_outcomes(route.counts);
  copy_cells(source.waits, route.waits);
  copy_cells(source.holds, route.holds);
  const uint64_t quick_grants = source.quick_grants.get();
  const uint64_t quick_reuses = source.quick_reuses.get();
  for (uint64_t* total : {&route.counts[Count::grants], &route.waits.front()}) *total += quick_grants;
  for (uint64_t* total : {&route.counts[Outcome::reused], &route.holds.front(), &route.stacks_skipped})
    *total += quick_reuses;
  if (const uint32_t written = source.intervals.acquire();
      written != 0 && (with_history || has_had_trouble(route.counts))) {
    const table::History& history = table_.histories[id % table::kMaxRoutes];
    route.history = read_history(history.seconds, written);
    route.last_ten_minutes = read_minutes(history, interval);
  }
  route.holders.reserve(std::min(route.leased, kHoldersReserved));
  std::ranges::transform(source.timeouts, route.timeouts.begin(), [](const table::TimeoutRange& range) {
    return TimeoutRange{range.shortest.get(), range.longest.get()};
  });
  for (const table::StatusCount& entry : source.discard_statuses) {
    if (const uint32_t count = entry.count.get(); count != 0) route.discard_statuses[entry.status.get()] += count;
  }
  return route;
}

Pool TableReader::read_pool(const table::Pool& source, table::MakerId maker_id) {
  const table::Maker& maker = table_.makers[maker_id];
  const Stack made_at = stacks_.stack(maker.made_at.get());
  const std::string client = stacks_.text(maker.client.get());
  return {.name = pool_name(made_at, client),
          .client = client,
          .made_at = made_at,
          .closed_at = stacks_.stack(source.closed_at.get()),
          .limit = bounded(source.limit.get()),
          .open = source.state.get() == table::PoolState::open,
          .last_made_ms = time_of(maker.last_made_ms),
          .description = stacks_.description(maker.adapter.get()),
          .made_ms = time_of(source.made_ms),
          .ended_ms = time_of(source.ended_ms)};
}

std::vector<TableReader::PoolEntry> TableReader::read_pools(Process& process) {
  std::vector<PoolEntry> entries(in_use(table_.header.pools, table::kMaxPools));
  std::map<table::MakerId, std::vector<size_t>> made_by;
  // After a fault, a slot that has no lease may be one that the shim missed.
  const bool faultless = table_.header.dropped(Dropped::hook_faults).get() == 0;
  for (uint32_t slot = 1; slot < entries.size(); ++slot) {
    const table::Pool& source = table_.pools[slot];
    const table::PoolRecordId id = source.id.acquire();
    if (id == 0) continue;
    const table::MakerId maker = source.maker.get() % table::kMaxMakers;
    Pool pool = read_pool(source, maker);
    const PoolEntry entry{id, process.pools.size(), faultless && source.incomplete.get() == 0};
    if (!is_still(source.id, id)) continue;
    entries[slot] = entry;
    made_by[maker].push_back(entry.position);
    process.pools.push_back(std::move(pool));
  }
  for (const auto& [id, positions] : made_by) {
    const table::Maker& maker = table_.makers[id];
    Pool& first = process.pools[positions.front()];
    first.instances = std::max<uint64_t>(maker.made.get(), positions.size()) - (positions.size() - 1);
    first.ended_instances = maker.ended.get();
    first.ended_lived_ms = time_of(maker.lived_ms);
    first.forgotten_leases = maker.forgotten_leases.get();
  }
  return entries;
}

TableReader::RouteIndex TableReader::read_routes(Process& process, const std::vector<PoolEntry>& pools,
                                                 Histories histories) {
  RouteIndex routes(in_use(table_.header.routes, table::kMaxRoutes));
  std::set<table::PoolRecordId> troubled;
  for (uint32_t slot = 1; slot < routes.size(); ++slot) {
    const table::Route& source = table_.routes[slot];
    const table::RouteId id = source.id.acquire();
    const table::PoolRecordId pool_id = source.pool.get();
    const size_t pool_slot = pool_id % table::kMaxPools;
    if (id % table::kMaxRoutes != slot || pool_id == 0 || pool_slot >= pools.size() || pools[pool_slot].id != pool_id)
      continue;
    // Under a total limit, any route may be why another starves.
    const bool with_history =
        histories == Histories::all || troubled_pools_.contains(pool_id) || troubled.contains(pool_id);
    Route route = read_route(id, pools[pool_slot].complete, with_history, process.interval);
    if (!is_still(source.id, id)) continue;
    if (route.counts[Count::queued_on_total] != 0) troubled.insert(pool_id);
    Pool& pool = process.pools[pools[pool_slot].position];
    pool.leased = bounded(pool.leased + route.leased);
    pool.routes.push_back(std::move(route));
  }
  troubled_pools_ = std::move(troubled);
  for (Pool& pool : process.pools) {
    for (Route& route : pool.routes) routes[route.id % table::kMaxRoutes] = &route;
  }
  return routes;
}

Busy TableReader::read_busy(const table::Busy& source) {
  return {.stack = stacks_.stack(source.stack.get()),
          .doing = valid_or_first(source.doing.get()),
          .waits_on = source.waits_on.get(),
          .socket_seen = source.socket_seen.get() != 0,
          .unread = source.unread.get() != 0,
          .moved = source.moved.get() != 0,
          .threadless = source.threadless.get() != 0};
}

void TableReader::read_looks(const RouteIndex& routes, uint32_t interval) {
  const uint64_t end = table_.header.looks.acquire();
  for (uint64_t at = end - std::min(end, uint64_t{table::kRecentLooks}); at != end; ++at) {
    const table::Look& source = table_.looks[at % table::kRecentLooks];
    const uint32_t taken_in = bounded(source.interval.acquire());
    Route* route = route_at(routes, source.route.get());
    if (route == nullptr || taken_in == 0 || taken_in + kLookSeconds <= interval) continue;
    Look look{taken_in, source.contended.get() != 0, stacks_.stack(source.taken_at.get()), read_busy(source.busy)};
    if (source.interval.acquire() == taken_in) route->looks.push_back(std::move(look));
  }
}

void TableReader::read_observation(const table::Observation& seen, Lease& lease) {
  lease.activity = valid_or_first(seen.activity.get());
  lease.consumed = valid_or_first(seen.consumed.get());
  // A lease that was granted since the last tick still has the times of its wait.
  if ((seen.phase.acquire() == Phase::waiting) == (lease.phase == Phase::waiting)) {
    lease.held_ms = seen.held_ms.get();
    lease.silent_ms = seen.silent_ms.get();
  }
  lease.idle_ms = seen.idle_ms.get();
  lease.thread_waited_ms = seen.thread_waited_ms.get();
  lease.thread_waited_at = stacks_.stack(seen.thread_waited_at.get());
  lease.stack = stacks_.stack(seen.stack.get());
  if (seen.looks.acquire() != 0) lease.busy = read_busy(seen.busy);
  lease.looked_at_ms = seen.looked_at_ms.get();
  lease.thread_name = text_in(seen.thread_name);
}

void TableReader::read_leases(const RouteIndex& routes, Millis now) {
  for (uint32_t slot = 1, used = in_use(table_.header.leases, table::kMaxLeases); slot < used; ++slot) {
    const LeaseState state = table::state_of(table_.leases[slot]);
    if (valid_or_first(state.phase) == Phase::free) continue;
    const table::Lease& source = table_.leases[slot];
    Route* route = route_at(routes, source.route.get());
    if (route == nullptr) continue;

    Lease lease{.id = uint64_t{state.generation} << 32 | slot,
                .phase = state.phase,
                .status = state.status,
                .leaked = state.has(LeaseState::kLeaked),
                .orphaned = state.has(LeaseState::kOrphaned),
                .ended_idle = state.has(LeaseState::kEndedIdle),
                .adopted = state.has(LeaseState::kAdopted),
                .estimated = state.has(LeaseState::kEstimated),
                .since_ms = time_of(source.since_ms),
                .thread = source.thread.get(),
                .cookie = source.cookie.get()};
    lease.age_ms = std::max(now - lease.since_ms, Millis{0});
    lease.marks = source.marks.get();
    if (state.has(LeaseState::kTakenBack)) lease.taken_back = valid_or_first(source.discard_reason.get());
    copy_cells(source.timeouts, lease.timeouts);
    if (source.seen.generation.acquire() == state.generation) read_observation(source.seen, lease);
    // If the lease has ended meanwhile, some of that may be its successor's.
    std::atomic_thread_fence(std::memory_order_acquire);
    const LeaseState after = table::state_of(source);
    if (after.generation != state.generation || after.phase == Phase::free) continue;
    if (state.phase != Phase::waiting) {
      route->holders.push_back(std::move(lease));
    } else if (state.has(LeaseState::kQueued) || lease.held_ms >= kWaitingAfterMs) {
      route->waiters.push_back(std::move(lease));
    }
  }
}

void TableReader::read_sites(const RouteIndex& routes) {
  for (table::SiteId id = 1, used = in_use(table_.header.sites, table::kMaxSites); id < used; ++id) {
    const table::Site& source = table_.sites[id];
    Route* route = route_at(routes, source.route.acquire());
    if (route == nullptr) continue;
    SiteHistory site{stacks_.stack(source.stack.get()), source.quick_responses.get(), source.queued.get(),
                     source.longest_silence_ms.get()};
    for (size_t slot = 0; slot < kOutcomeSlots; ++slot)
      site.outcomes[kFirstOutcome + slot] = source.outcomes[slot].get();
    fold_unknown_outcomes(site.outcomes);
    if (is_still(source.route, route->id)) route->sites.push_back(std::move(site));
  }
}

void TableReader::read_sockets(const RouteIndex& routes) {
  for (uint32_t i = 0, used = in_use(table_.header.idle_sockets, table::kMaxIdleSockets); i < used; ++i) {
    const uint64_t socket = table_.idle_sockets[i].get();
    if (Route* route = route_at(routes, table::route_of(socket), table::kSocketRoutes))
      route->idle_sockets.push_back({table::cookie_of(socket)});
  }

  // A position is claimed before it is written, so the last few are read again next time.
  constexpr uint64_t kOverlap = 16;
  const uint64_t bound = table_.header.sockets_bound.acquire();
  const uint64_t unread = bound - std::min(sockets_read_.value_or(0), bound);
  if (sockets_read_ && unread > table::kRecentSockets) sockets_missed_ += unread - table::kRecentSockets;
  const uint64_t count = std::min(unread + (sockets_were_new_ ? kOverlap : 0), uint64_t{table::kRecentSockets});
  for (uint64_t at = bound - count; at != bound; ++at) {
    const uint64_t socket = table_.recent_sockets[at % table::kRecentSockets].get();
    if (Route* route = route_at(routes, table::route_of(socket), table::kSocketRoutes))
      route->new_cookies.push_back(table::cookie_of(socket));
  }
  sockets_were_new_ = unread != 0;
  sockets_read_ = bound;
}

std::optional<Process> TableReader::read(Histories histories) {
  const table::Header& header = table_.header;
  stacks_.refresh_descriptions();
  if (!stacks_.name_new_frames()) return std::nullopt;
  Process process{.service = stacks_.text(header.service.get()),
                  .now_ms = time_of(header.now_ms),
                  .interval = bounded(header.interval.get())};
  // Before the routes, so that none is counted both here and there.
  copy_cells(table_.forgotten.counts, process.forgotten.counts);
  fold_unknown_outcomes(process.forgotten.counts);
  copy_cells(table_.forgotten.waits, process.forgotten.waits);
  copy_cells(table_.forgotten.holds, process.forgotten.holds);
  process.dropped["stacks_over_budget"] = table_.forgotten.stacks_skipped.get();
  std::atomic_thread_fence(std::memory_order_acquire);
  const RouteIndex routes = read_routes(process, read_pools(process), histories);
  read_leases(routes, process.now_ms);
  read_sites(routes);
  read_looks(routes, process.interval);
  process.wall_ms = time_of(header.wall_ms);
  // New sockets are told once, so they are kept for a read that counts.
  if (stacks_.lacks_names()) return std::nullopt;
  read_sockets(routes);
  for (uint32_t i = 0, used = in_use(header.unseen, table::kMaxUnseen); i < used; ++i) {
    if (const table::TextId client = table_.unseen[i].client.acquire(); client != 0)
      process.unseen.push_back({stacks_.text(client), stacks_.text(table_.unseen[i].reason.get())});
  }
  for (size_t what = 0; what < kDroppedNames.size(); ++what) {
    process.dropped[kDroppedNames[what]] = header.dropped_by_kind[what].get();
  }
  process.dropped["socket_routes"] = sockets_missed_;
  uint64_t& skipped = process.dropped["stacks_over_budget"];
  for (const Route* route : routes) skipped += route != nullptr ? route->stacks_skipped : 0;
  return process;
}

}  // namespace leasewatch
