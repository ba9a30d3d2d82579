#pragma once

#include "shim/recorder/stack_store.h"

namespace leasewatch::shim {

// For a pool that opens a connection before it grants it, on the caller's thread or in the background. Each begin()
// needs one end.
class Connects {
 public:
  Connects(table::Table& table, StackStore& stacks) : table_(table), stacks_(stacks) {}

  void begin(table::RouteId route) {
    table::Connects& connects = table_.routes[route].connects;
    if (connects.under_way.add(1) == 1) connects.stalled_ms.set(now_ms());
  }

  void succeeded(table::RouteId route) { end(route).succeeded_ms.set(now_ms()); }

  // `error` is a class and a code, such as "PSQLException, SQLState 08001". A message may hold private text.
  void failed(table::RouteId route, std::string_view error) {
    table::Connects& connects = end(route);
    connects.error.set(stacks_.text(error));
    connects.failed_ms.set(now_ms());
    table_.routes[route].counts[Count::connect_errors].add(1);
  }

 private:
  table::Connects& end(table::RouteId route) {
    table::Connects& connects = table_.routes[route].connects;
    connects.stalled_ms.set(now_ms());
    for (uint32_t seen = connects.under_way.get(); seen != 0 && !connects.under_way.replace(seen, seen - 1);) {
    }
    return connects;
  }

  table::Table& table_;
  StackStore& stacks_;
};

}  // namespace leasewatch::shim
