#include "shim/recorder/catalog.h"

#include <mutex>

#include "shim/recorder/safe_names.h"

namespace leasewatch::shim {

Catalog::Catalog(TableView& table, StackStore& stacks)
    : table_(table), stacks_(stacks), routes_(table), pools_(table, routes_) {}

table::PoolId Catalog::open_pool(std::string_view client, table::AdapterId adapter, table::StackId made_at,
                                 bool seen_from_start) {
  const table::TextId client_id = stacks_.text(client);
  const std::lock_guard lock(mutex_);
  return pools_.open(client_id, adapter, made_at, seen_from_start);
}

void Catalog::close_pool(table::PoolId pool, table::StackId closed_at) {
  const std::lock_guard lock(mutex_);
  pools_.close(pool, closed_at);
}

void Catalog::forget_pool(table::PoolId pool) {
  const std::lock_guard lock(mutex_);
  pools_.forget(pool);
}

void Catalog::erase_pool(table::PoolId pool) {
  const std::lock_guard lock(mutex_);
  pools_.erase(pool);
}

table::RouteId Catalog::route(table::PoolId pool, std::string_view address, uint32_t key, std::string_view label) {
  const SafeName name = safe_route_name(address, label);
  const std::lock_guard lock(mutex_);
  const table::PoolRecordId record = pools_.record_of(pool);
  return record != 0 ? routes_.find_or_add(record, name.text(), key) : 0;
}

// With no lock, since some adapters call it for each lease.
void Catalog::set_limits(table::RouteId route, uint32_t route_limit, uint32_t pool_limit, bool default_limit) {
  if (!is_current(route)) return;
  table::Route& record = table_.routes[route];
  table_.pools[record.pool.get()].limit.set(pool_limit);
  record.limit.set(route_limit);
  record.default_limit.set(default_limit);
}

table::SiteId Catalog::site(table::RouteId route, table::StackId stack) {
  table::SiteId site = 0;
  if (stack != 0) if_current(route, [&](const table::Route&) { site = routes_.site(route, stack); });
  return site;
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
