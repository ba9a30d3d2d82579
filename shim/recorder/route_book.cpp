#include "shim/recorder/route_book.h"

#include <utility>

#include "shim/recorder/fingerprint.h"

namespace leasewatch::shim {
namespace {

// Routes that are given up for a site may have had none.
constexpr int kMostRoutesPerSite = 64;

// Once this succeeds no wait can begin on the route, since each checks the generation as it counts itself in.
bool start_next_generation(table::Route& route) {
  uint64_t vacant = table::vacant_word(route.id.get());
  const uint64_t next = table::vacant_word(table::next_id(route.id.get(), table::kMaxRoutes));
  if (!route.occupancy.replace(vacant, next)) return false;
  if (route.orphans.get() == 0) return true;
  // A lease came, and stayed as evidence, after the route was judged.
  route.occupancy.add(vacant - next);
  return false;
}

void add_to(table::Forgotten& sums, const table::Route& route) {
  const auto add = [](table::Cell<uint64_t>& sum, uint64_t amount) {
    if (amount != 0) sum.set(sum.get() + amount);
  };
  for (size_t count = 0; count < sums.counts.size(); ++count) add(sums.counts[count], table::total_of(route, count));
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    add(sums.waits[bucket], route.waits[bucket].get() + (bucket == 0 ? route.quick_grants.get() : 0));
    add(sums.holds[bucket], route.holds[bucket].get() + (bucket == 0 ? route.quick_reuses.get() : 0));
  }
  add(sums.stacks_skipped, route.stacks_skipped.get() + route.quick_reuses.get());
}

}  // namespace

RouteBook::RouteBook(TableView& table) : table_(table) {
  table.header.routes.set(1);
  table.header.sites.set(1);
}

bool RouteBook::retire(uint32_t slot) {
  table::Route& route = table_.routes[slot];
  const bool troubled = standing_of(table_, route, time_in(table_)).worth == Worth::troubled;
  if (!start_next_generation(route)) return false;
  if (troubled) table_.header.dropped(Dropped::routes).add(1);
  vacate(slot);
  add_to(table_.forgotten, route);
  table_.makers[table_.pools[route.pool.get()].maker.get()].forgotten_leases.add(table::calls_granted(route));
  return true;
}

void RouteBook::vacate(uint32_t slot) {
  table::Route& route = table_.routes[slot];
  table::Pool& pool = table_.pools[route.pool.get()];
  if (pool.first_route.get() == route.id.get()) pool.first_route.set(0);
  table::withdraw(route.id);

  const Links links = std::exchange(links_[slot], {});
  (links.newer != 0 ? links_[links.newer].older : newest_[route.pool.get() % table::kMaxPools]) = links.older;
  if (links.older != 0) links_[links.older].newer = links.newer;
  for (table::SiteId site = links.first_site; site != 0; site = next_site_[site]) {
    table::withdraw(table_.sites[site].route);
    free_sites_.add(site);
  }
  index_.erase(slot);
  free_.add(slot);
}

bool RouteBook::retire_one(Worth most, table::RouteId except) {
  const Millis now = time_in(table_);
  const auto judge = [&](uint32_t slot) {
    const table::Route& route = table_.routes[slot];
    return route.id.get() != except ? standing_of(table_, route, now) : Standing{Worth::in_use};
  };
  for (uint32_t slot = 0; (slot = shortlist_.take(table_, table_.header.routes.get(), most, judge)) != 0;) {
    if (retire(slot)) return true;
  }
  return false;
}

uint32_t RouteBook::free_slot() {
  const uint32_t count = table_.header.routes.get();
  // A record costs the service and the agent some kilobytes each, and a crawler's are of no use to either.
  constexpr uint32_t kKeptIfLittleUsed = 2048;
  const Worth spare = count > kKeptIfLittleUsed ? Worth::wasteful : Worth::dormant;
  if (!free_.empty() || (count > kAlwaysKept && retire_one(spare))) return free_.take();
  if (table_.routes.reach(count) && table_.histories.reach(count)) {
    table_.header.routes.publish(count + 1);
    return count;
  }
  return retire_one(Worth::troubled) ? free_.take() : 0;
}

table::RouteId RouteBook::find_or_add(table::PoolRecordId pool, std::string_view name, uint32_t key) {
  const uint64_t hash = mix(fingerprint(name), uint64_t{pool} << 32 | key);
  if (const uint32_t known = index_.find(hash); known != 0) return table_.routes[known].id.get();
  const uint32_t slot = free_slot();
  if (slot == 0) {
    table_.header.dropped(Dropped::routes).add(1);
    return 0;
  }

  table::Route& route = table_.routes[slot];
  if (route.intervals.get() != 0) table_.histories[slot].minutes = {};
  static_cast<table::RouteRecord&>(route) = {};
  route.pool.set(pool);
  for (size_t at = 0; at < name.size(); ++at) route.name[at].set(name[at]);
  route.wants_sample.set(true);
  route.active_ms.set(time_in(table_));
  const table::RouteId id = table::generation_in(route.occupancy.get()) * table::kMaxRoutes + slot;
  if (table_.pools[pool].first_route.get() == 0) table_.pools[pool].first_route.set(id);

  const uint16_t older = std::exchange(newest_[pool % table::kMaxPools], static_cast<uint16_t>(slot));
  links_[slot].older = older;
  if (older != 0) links_[older].newer = static_cast<uint16_t>(slot);
  index_.insert(hash, slot);
  route.id.publish(id);
  return id;
}

Standing RouteBook::standing_of_routes(table::PoolRecordId pool, Millis now) const {
  Standing best;
  uint64_t calls = 0;
  for (uint32_t slot = newest_[pool % table::kMaxPools]; slot != 0; slot = links_[slot].older) {
    const Standing standing = standing_of(table_, table_.routes[slot], now);
    best = std::max(best, standing);
    calls += standing.calls;
  }
  return {best.worth, best.active_ms, calls};
}

bool RouteBook::retire_routes(table::PoolRecordId pool) {
  for (const uint16_t& newest = newest_[pool % table::kMaxPools]; newest != 0;) {
    if (!retire(newest)) return false;
  }
  return true;
}

void RouteBook::erase_routes(table::PoolRecordId pool) {
  const uint16_t& newest = newest_[pool % table::kMaxPools];
  while (newest != 0 && start_next_generation(table_.routes[newest])) vacate(newest);
}

table::SiteId RouteBook::free_site(table::RouteId for_route) {
  if (const uint32_t count = table_.header.sites.get(); free_sites_.empty() && table_.sites.reach(count)) {
    table_.header.sites.publish(count + 1);
    return count;
  }
  for (int tries = 0; free_sites_.empty(); ++tries) {
    if (tries == kMostRoutesPerSite || !retire_one(Worth::wasteful, for_route)) return 0;
  }
  return free_sites_.take();
}

table::SiteId RouteBook::site(table::RouteId route, table::StackId stack) {
  uint16_t& first = links_[route % table::kMaxRoutes].first_site;
  for (table::SiteId id = first; id != 0; id = next_site_[id]) {
    if (table_.sites[id].stack.get() == stack) return id;
  }
  const table::SiteId id = free_site(route);
  if (id == 0) {
    table_.header.dropped(Dropped::sites).add(1);
    return 0;
  }
  table::Site& site = table_.sites[id];
  site = {};
  site.stack.set(stack);
  site.route.publish(route);
  next_site_[id] = std::exchange(first, static_cast<uint16_t>(id));
  return id;
}

}  // namespace leasewatch::shim
