#pragma once

#include <sys/mman.h>

#include <memory>

#include "agent/tables/table_reader.h"
#include "shim/recorder/recorder.h"

namespace leasewatch::test {

// The real recorder and the real reader, on a table in this process, with ticks on demand.
class Rig {
  // Both are too large for the heap to zero.
  template <class T>
  struct Zeroed {
    Zeroed() = default;
    Zeroed(const Zeroed&) = delete;
    Zeroed& operator=(const Zeroed&) = delete;
    ~Zeroed() { munmap(memory, sizeof(T)); }
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  };
  Zeroed<table::Table> table_memory_;
  Zeroed<shim::Recorder> recorder_memory_;
  Millis now_ms_ = shim::now_ms();

 public:
  explicit Rig(bool all_stacks = true, bool keep_orphans = false)
      : recorder(*new (recorder_memory_.memory) shim::Recorder(
            table, {.service = "shop", .all_stacks = all_stacks, .keep_orphans = keep_orphans})) {}

  table::StackId stack(std::string_view function, uint32_t line = 1) {
    return recorder.stacks.push(0, Runtime::jvm, function, "Shop.java", line);
  }

  table::RouteId route(std::string_view name, uint32_t limit = 0) {
    if (pool == 0) pool = recorder.catalog.open_pool("client", 0, stack("Shop.<init>"));
    const table::RouteId id = recorder.catalog.route(pool, name);
    recorder.catalog.set_limits(id, limit, 0);
    return id;
  }

  shim::LeaseId lease(table::RouteId on) {
    const shim::LeaseId id = recorder.leases.wait(on, 1000, 1);
    recorder.leases.grant(id);
    return id;
  }

  void tick(Millis gap = 125) { recorder.tick(now_ms_ = std::max(now_ms_, shim::now_ms()) + gap); }
  Process read() { return reader.read(); }

  table::Table& table = *static_cast<table::Table*>(table_memory_.memory);
  shim::Recorder& recorder;
  TableReader reader{table};
  table::PoolId pool = 0;
};

}  // namespace leasewatch::test
