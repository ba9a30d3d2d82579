#pragma once

#include "shim/recorder/connects.h"
#include "shim/recorder/descriptions.h"
#include "shim/recorder/historian.h"
#include "shim/recorder/holders.h"

namespace leasewatch::shim {

// Everything that writes one table. Construct it in memory that is already zero.
class Recorder {
 public:
  // An adapter's look at its open leases and idle connections, reported to `inspector`. `last`: the process is
  // ending, so leave nothing for later.
  using Examiner = void (*)(Recorder& recorder, bool last);

  struct Options {
    std::string_view service;
    bool all_stacks = false;
    bool keep_orphans = false;
  };

  Recorder(TableView& table, const Options& options);

  // Adding the same one again does nothing.
  void add_examiner(Examiner examiner);
  void name_service(std::string_view name) { table_.header.service.publish(stacks.text(name)); }
  void count_dropped(Dropped what, uint32_t count = 1) { table_.header.dropped(what).add(count); }
  // No open lease has a slot as high as this.
  uint32_t slots_used() const { return table_.header.leases.acquire(); }

  void tick(Millis now);
  // The last look, as the process ends. It does nothing a second time.
  void finish();

  StackStore stacks;
  Descriptions descriptions;
  Catalog catalog;
  Connects connects;
  StackBudget budget;
  Leases leases;
  Inspector inspector;
  Holders holders;

 private:
  // Each runtime and each kind of native pool has one, however many adapters it has.
  static constexpr size_t kMostExaminers = 64;

  bool has_open_leases() const;
  void examine(Millis now, bool last);

  TableView& table_;
  Historian historian_;
  std::array<table::Cell<Examiner>, kMostExaminers> examiners_;
  Mutex ticking_;
  Millis last_tick_ms_ = now_ms();
  bool finished_ = false;
};

}  // namespace leasewatch::shim
