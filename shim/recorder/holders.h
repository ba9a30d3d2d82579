#pragma once

#include "shim/recorder/leases.h"

namespace leasewatch::shim {

// What a runtime found a holder's thread or task doing. It need not tell other_pool or closing.
struct Sighting {
  table::StackId stack = 0;
  Doing doing = Doing::running;
  uint64_t thread = 0;  // if the lease has moved to another than the one that took it
  bool socket_seen = false;
  bool unread = false;
  bool threadless = false;
};

// Decides which holders are worth a look, and keeps what the looks found. It knows no client, and asks for nothing on a
// calm route. Only the ticker calls it, or a runtime on the ticker's behalf.
class Holders {
 public:
  Holders(TableView& table, bool generous);

  // Ask about the leases in turn, starting after the last that was looked at, so that each has the same chance.
  // `last`: the process is ending. Call it after Inspector::observe().
  bool wants_look(LeaseId id, bool last) const;
  // `spent_ns` is what the look cost the service. Nothing is kept if the lease has ended meanwhile.
  void record(LeaseId id, const Sighting& sighting, int64_t spent_ns);
  // After each tick's looks.
  void refill(Millis ran_ms);

 private:
  table::RouteId route_awaited_by(uint64_t thread, uint32_t own_slot) const;

  TableView& table_;
  const int64_t ns_per_ms_;
  int64_t credit_ns_;
  uint32_t looks_this_tick_ = 0;
};

}  // namespace leasewatch::shim
