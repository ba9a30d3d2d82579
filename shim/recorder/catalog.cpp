#include "shim/recorder/catalog.h"

#include <mutex>

#include "shim/recorder/safe_names.h"

namespace leasewatch::shim {

using table::PoolState;

Catalog::Catalog(table::Table& table, StackStore& stacks, Descriptions& descriptions)
    : table_(table), stacks_(stacks), descriptions_(descriptions), other_(stacks.text("other")) {
  table.header.pools.set(1);
  table.header.routes.set(1);
  table.header.sites.set(1);
}

table::PoolId Catalog::open_pool(std::string_view client, table::AdapterId adapter, table::StackId made_at,
                                 bool seen_from_start) {
  const table::TextId client_id = stacks_.text(client);
  const std::lock_guard lock(mutex_);
  const uint32_t count = table_.header.pools.get();
  uint32_t siblings = 0;
  table::PoolId id = 1;
  for (; id < count; ++id) {
    const table::Pool& pool = table_.pools[id];
    if (pool.made_at.get() != made_at || pool.client.get() != client_id) continue;
    if (pool.state.get() == PoolState::gone || pool.shared.get()) break;
    ++siblings;
  }
  if (id == table::kMaxPools) {
    table_.header.dropped(Dropped::pools).add(1);
    return 0;
  }

  table::Pool& pool = table_.pools[id];
  if (id == count) pool.shared.set(siblings >= kPoolsPerStack);
  pool.client.set(client_id);
  pool.adapter.set(adapter);
  pool.made_at.set(made_at);
  pool.closed_at.set(0);
  pool.incomplete.set(!seen_from_start);
  pool.state.set(PoolState::open);
  pool.instances.add(1);
  pool.last_made_ms.set(now_ms());
  if (id == count) table_.header.pools.publish(count + 1);
  return id;
}

void Catalog::close_pool(table::PoolId pool, table::StackId closed_at) {
  table::Pool& record = table_.pools[pool];
  record.closed_at.set(closed_at);
  if (!record.shared.get()) record.state.publish(PoolState::closed);
}

void Catalog::forget_pool(table::PoolId pool) {
  const std::lock_guard lock(mutex_);
  if (!table_.pools[pool].shared.get()) table_.pools[pool].state.set(PoolState::gone);
}

table::RouteId Catalog::find_route(table::PoolId pool, table::TextId name, uint32_t key) const {
  table::RouteId id = newest_route_[pool];
  while (id != 0 && (table_.routes[id].name.get() != name || table_.routes[id].key.get() != key)) id = next_route_[id];
  return id;
}

table::RouteId Catalog::add_route(table::PoolId pool, table::TextId name, uint32_t key) {
  const table::RouteId id = table_.header.routes.get();
  if (id == table::kMaxRoutes) return 0;
  table::Route& route = table_.routes[id];
  route.pool.set(pool);
  route.name.set(name);
  route.key.set(key);
  route.wants_sample.set(true);
  if (newest_route_[pool] == 0) table_.pools[pool].first_route.set(id);
  next_route_[id] = newest_route_[pool];
  newest_route_[pool] = id;
  table_.header.routes.publish(id + 1);
  return id;
}

table::RouteId Catalog::route(table::PoolId pool, std::string_view address, uint32_t key, std::string_view label) {
  if (pool == 0) return 0;
  const SafeName safe = safe_route_name(address, label);
  const std::string_view name = safe.text();
  const std::lock_guard lock(mutex_);
  const bool room = table_.header.routes.get() < kNamedRoutes;
  // Once full, new names are not stored: a crawler's hosts would crowd out the text of stacks.
  if (const table::TextId name_id = room ? stacks_.text(name) : stacks_.find_text(name); name_id != 0) {
    if (const table::RouteId known = find_route(pool, name_id, key); known != 0) return known;
    if (room) return add_route(pool, name_id, key);
  }
  table_.header.dropped(Dropped::routes).add(1);
  const table::RouteId other = find_route(pool, other_, 0);
  return other != 0 ? other : add_route(pool, other_, 0);
}

void Catalog::set_limits(table::RouteId route, uint32_t route_limit, uint32_t pool_limit, bool default_limit) {
  table::Route& record = table_.routes[route];
  table::Pool& pool = table_.pools[record.pool.get()];
  if (pool.shared.get()) return;
  pool.limit.set(pool_limit);
  if (record.name.get() == other_) return;
  record.limit.set(route_limit);
  record.default_limit.set(default_limit);
}

table::SiteId Catalog::site(table::RouteId route, table::StackId stack) {
  if (stack == 0) return 0;
  const std::lock_guard lock(mutex_);
  for (table::SiteId id = first_site_[route]; id != 0; id = next_site_[id]) {
    if (table_.sites[id].stack.get() == stack) return id;
  }
  const table::SiteId id = table_.header.sites.get();
  if (id == table::kMaxSites) {
    table_.header.dropped(Dropped::sites).add(1);
    return 0;
  }
  table_.sites[id].route.set(route);
  table_.sites[id].stack.set(stack);
  next_site_[id] = first_site_[route];
  first_site_[route] = id;
  table_.header.sites.publish(id + 1);
  return id;
}

void Catalog::add_unseen(std::string_view client, std::string_view reason) {
  const table::TextId client_id = stacks_.text(client);
  const table::TextId reason_id = stacks_.text(reason);
  const std::lock_guard lock(mutex_);
  const uint32_t count = table_.header.unseen.get();
  for (uint32_t i = 0; i < count; ++i) {
    if (table_.unseen[i].client.get() == client_id && table_.unseen[i].reason.get() == reason_id) return;
  }
  uint32_t at = 0;
  while (at < count && table_.unseen[at].client.get() != 0) ++at;
  if (at == table::kMaxUnseen) return;
  table_.unseen[at].reason.set(reason_id);
  table_.unseen[at].client.publish(client_id);
  table_.header.unseen.publish(std::max(count, at + 1));
}

void Catalog::remove_unseen(std::string_view client) {
  const table::TextId client_id = stacks_.text(client);
  const std::lock_guard lock(mutex_);
  for (table::Unseen& entry : table_.unseen) {
    if (entry.client.get() == client_id) entry.client.set(0);
  }
}

}  // namespace leasewatch::shim
