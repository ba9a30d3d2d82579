#pragma once

#include "shim/recorder/catalog.h"

namespace leasewatch::shim {

// For a pool that opens a connection before it grants it, on the caller's thread or in the background. Each begin()
// needs one end.
class Connects {
 public:
  Connects(Catalog& catalog, StackStore& stacks) : catalog_(catalog), stacks_(stacks) {}

  void begin(table::RouteId route) {
    catalog_.if_current(route, [](table::Route& record) {
      if (record.connects.under_way.add(1) == 1) record.connects.stalled_ms.set(now_ms());
    });
  }

  void succeeded(table::RouteId route) {
    catalog_.if_current(route, [](table::Route& record) { end(record.connects, record.connects.succeeded_ms); });
  }

  // Its caller gave up, so it says nothing of the peer.
  void cancelled(table::RouteId route) {
    catalog_.if_current(route, [](table::Route& record) { count_out(record.connects); });
  }

  // `error` is a class and a code, such as "PSQLException, SQLState 08001". A message may hold private text.
  void failed(table::RouteId route, std::string_view error) {
    const table::TextId text = stacks_.text(error);
    catalog_.if_current(route, [text](table::Route& record) {
      record.connects.error.set(text);
      record.counts[Count::connect_errors].add(1);
      end(record.connects, record.connects.failed_ms);
    });
  }

 private:
  static void end(table::Connects& connects, table::Cell<Millis>& ended_ms) {
    ended_ms.set(now_ms());
    connects.stalled_ms.set(ended_ms.get());
    count_out(connects);
  }

  static void count_out(table::Connects& connects) {
    if (connects.under_way.get() != 0) connects.under_way.subtract(1);
  }

  Catalog& catalog_;
  StackStore& stacks_;
};

}  // namespace leasewatch::shim
