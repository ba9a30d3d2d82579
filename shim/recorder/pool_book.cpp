#include "shim/recorder/pool_book.h"

#include "shim/recorder/fingerprint.h"

namespace leasewatch::shim {
namespace {

using table::PoolState;

// Kept for pools whose stack is left out, one for each kind of client.
constexpr uint32_t kSpareMakers = 256;

uint64_t key_of(table::PoolId pool) { return mix(0, pool); }

}  // namespace

PoolBook::PoolBook(TableView& table, RouteBook& routes) : table_(table), routes_(routes) {
  table.header.makers.set(1);
  table.header.pools.set(1);
}

table::MakerId PoolBook::maker_of(table::TextId client, table::AdapterId adapter, table::StackId made_at,
                                  bool seen_from_start) {
  const auto key = [&] {
    return mix(mix(0, uint64_t{client} << 32 | adapter), uint64_t{made_at} << 1 | uint64_t{seen_from_start});
  };
  const table::MakerId next = table_.header.makers.get();
  if (made_at != 0 && next >= table::kMaxMakers - kSpareMakers && makers_.find(key()) == 0) {
    table_.header.dropped(Dropped::stacks).add(1);
    made_at = 0;
  }
  if (const table::MakerId known = makers_.find(key()); known != 0 || !table_.makers.reach(next)) return known;
  table::Maker& maker = table_.makers[next];
  maker.client.set(client);
  maker.adapter.set(adapter);
  maker.made_at.set(made_at);
  memories_[next] = {.last_id = next, .ended_records = 0, .incomplete = !seen_from_start};
  makers_.insert(key(), next);
  table_.header.makers.publish(next + 1);
  return next;
}

table::PoolId PoolBook::next_id(table::MakerId maker) {
  uint32_t& id = memories_[maker].last_id;
  do {
    id = table::next_id(id, table::kMaxMakers);
  } while (index_.find(key_of(id)) != 0);
  return id;
}

Standing PoolBook::standing(uint32_t slot, Millis now) const {
  const table::Pool& pool = table_.pools[slot];
  Standing standing = routes_.standing_of_routes(pool.id.get(), now);
  if (standing.calls == 0) {
    standing = {pool.state.get() == PoolState::open ? Worth::little_used : Worth::ended, pool.made_ms.get()};
  }
  standing.calls += owners_[slot];
  return standing;
}

uint32_t PoolBook::slot_to_inherit(table::MakerId maker) const {
  if (memories_[maker].ended_records == 0) return 0;
  const uint32_t count = table_.header.pools.get();
  const auto is_in = [&](uint32_t slot, PoolState state) {
    return owners_[slot] % table::kMaxMakers == maker && table_.pools[slot].state.get() == state;
  };
  uint32_t closed = 0;
  for (uint32_t slot = 1; slot < count; ++slot) {
    if (is_in(slot, PoolState::gone)) return slot;
    closed += is_in(slot, PoolState::closed) ? 1 : 0;
  }
  uint32_t oldest = 0;
  const Millis now = time_in(table_);
  for (uint32_t slot = 1; slot < count && closed >= kClosedKept; ++slot) {
    if (!is_in(slot, PoolState::closed)) continue;
    const bool older = oldest == 0 || table_.pools[slot].ended_ms.get() < table_.pools[oldest].ended_ms.get();
    if (older && standing(slot, now).worth <= Worth::ended) oldest = slot;
  }
  return oldest;
}

uint32_t PoolBook::free_slot() {
  const uint32_t count = table_.header.pools.get();
  if (table_.pools.reach(count)) {
    table_.header.pools.publish(count + 1);
    return count;
  }
  const Millis now = time_in(table_);
  const auto judge = [&](uint32_t slot) { return standing(slot, now); };
  for (uint32_t slot = 0; (slot = shortlist_.take(table_, count, Worth::troubled, judge)) != 0;) {
    const table::Pool& pool = table_.pools[slot];
    if (!routes_.retire_routes(pool.id.get())) continue;
    // Which of its pools missed a lease is about to be forgotten.
    if (pool.incomplete.get() != 0) memories_[pool.maker.get()].incomplete = true;
    vacate(slot);
    return slot;
  }
  table_.header.dropped(Dropped::pools).add(1);
  return 0;
}

void PoolBook::vacate(uint32_t slot) {
  index_.erase(slot);
  if (table_.pools[slot].state.get() != PoolState::open) --memories_[table_.pools[slot].maker.get()].ended_records;
}

void PoolBook::assign(uint32_t slot, table::PoolId pool) {
  index_.insert(key_of(pool), slot);
  owners_[slot] = pool;
  table_.pools[slot].incomplete.set(memories_[pool % table::kMaxMakers].incomplete);
}

uint32_t PoolBook::add_record(table::PoolId pool) {
  const uint32_t slot = free_slot();
  if (slot == 0) return 0;
  table::Pool& record = table_.pools[slot];
  const table::PoolRecordId last = record.id.get();
  table::withdraw(record.id);
  record = {};
  record.maker.set(pool % table::kMaxMakers);
  assign(slot, pool);
  record.id.publish(last != 0 ? table::next_id(last, table::kMaxPools) : slot);
  return slot;
}

table::PoolId PoolBook::open(table::TextId client, table::AdapterId adapter, table::StackId made_at,
                             bool seen_from_start) {
  const table::MakerId maker = maker_of(client, adapter, made_at, seen_from_start);
  if (maker == 0) {
    table_.header.dropped(Dropped::pools).add(1);
    return 0;
  }
  const Millis now = time_in(table_);
  table_.makers[maker].made.add(1);
  table_.makers[maker].last_made_ms.set(now);

  uint32_t slot = slot_to_inherit(maker);
  // With the same id, what an adapter has cached for the last pool serves the next.
  const bool id_is_free = slot != 0 && table_.pools[slot].state.get() == PoolState::gone;
  const table::PoolId pool = id_is_free ? owners_[slot] : next_id(maker);
  if (slot != 0) {
    vacate(slot);
    assign(slot, pool);
  } else if (slot = add_record(pool); slot == 0) {
    return pool;
  }
  table::Pool& record = table_.pools[slot];
  record.closed_at.set(0);
  record.made_ms.set(now);
  record.ended_ms.set(0);
  record.state.publish(PoolState::open);
  return pool;
}

table::PoolRecordId PoolBook::record_of(table::PoolId pool) {
  const table::MakerId maker = pool % table::kMaxMakers;
  if (maker == 0 || maker >= table_.header.makers.get()) return 0;
  const uint32_t slot = index_.find(key_of(pool));
  return table_.pools[slot != 0 ? slot : add_record(pool)].id.get();
}

void PoolBook::end(table::Pool& record, PoolState state) {
  if (record.state.get() == PoolState::open) {
    ++memories_[record.maker.get()].ended_records;
    record.ended_ms.set(time_in(table_));
    if (const Millis made_ms = record.made_ms.get(); made_ms != 0) {
      table::Maker& maker = table_.makers[record.maker.get()];
      maker.ended.add(1);
      maker.lived_ms.add(record.ended_ms.get() - made_ms);
    }
  }
  record.state.publish(state);
}

void PoolBook::close(table::PoolId pool, table::StackId closed_at) {
  const table::PoolRecordId id = record_of(pool);
  if (id == 0) return;
  table_.pools[id].closed_at.set(closed_at);
  end(table_.pools[id], PoolState::closed);
}

void PoolBook::forget(table::PoolId pool) {
  if (const uint32_t slot = index_.find(key_of(pool)); slot != 0) end(table_.pools[slot], PoolState::gone);
}

void PoolBook::erase(table::PoolId pool) {
  const uint32_t slot = index_.find(key_of(pool));
  if (slot == 0) return;
  table::Pool& record = table_.pools[slot];
  routes_.erase_routes(record.id.get());
  table_.makers[record.maker.get()].made.subtract(1);
  record.made_ms.set(0);
  end(record, PoolState::gone);
}

}  // namespace leasewatch::shim
