#include "shim/recorder/recorder.h"

#include <mutex>
#include <utility>

namespace leasewatch::shim {
namespace {

// A longer gap between ticks is a stop, a freeze or a collection, in which no holder could have made progress.
constexpr Millis kLongestRunningGapMs = 250;
constexpr Millis kPauseMs = 750;
// Long enough for a thread that is between two reads to be seen moving.
constexpr timespec kLastLook{0, 50'000'000};

}  // namespace

Recorder::Recorder(TableView& table, const Options& options)
    : stacks(table),
      descriptions(table, stacks),
      catalog(table, stacks),
      connects(catalog, stacks),
      budget(options.all_stacks),
      leases(table, budget),
      inspector(table, catalog, leases, options.keep_orphans),
      holders(table, options.all_stacks),
      table_(table),
      historian_(table, catalog, inspector, budget) {
  name_service(options.service);
  table.header.version.set(table::kVersion);
  table.header.magic.publish(table::kMagic);
}

void Recorder::add_examiner(Examiner examiner) {
  for (table::Cell<Examiner>& entry : examiners_) {
    Examiner present = nullptr;
    if (entry.replace(present, examiner) || present == examiner) return;
  }
  catalog.add_unseen("some pools", "the shim has no room to examine their leases");
}

bool Recorder::has_open_leases() const {
  for (uint32_t slot = 1, used = table_.header.leases.acquire(); slot < used; ++slot) {
    if (table::state_of(table_.leases[slot]).phase != Phase::free) return true;
  }
  return false;
}

void Recorder::examine(Millis now, bool last) {
  const Millis gap = now - last_tick_ms_;
  const Millis ran_ms = std::min(gap, kLongestRunningGapMs);
  last_tick_ms_ = now;
  for (const table::Cell<Examiner>& entry : examiners_) {
    if (const Examiner examiner = entry.acquire(); examiner != nullptr) examiner(*this, last);
  }
  inspector.sweep(now, ran_ms);
  holders.refill(ran_ms);
  budget.refill(ran_ms, historian_.record(now, ran_ms, gap >= kPauseMs));
}

void Recorder::tick(Millis now) {
  const std::lock_guard lock(ticking_);
  if (!finished_) examine(std::max(now, last_tick_ms_), false);
}

void Recorder::finish() {
  // The ticker may be parked for good inside a JVM that is ending, so never wait long for it.
  constexpr timespec kRetry{0, 1'000'000};
  for (int tries = 0; !ticking_.try_lock(); ++tries) {
    if (tries == 1000) return;
    nanosleep(&kRetry, nullptr);
  }
  const std::lock_guard lock(ticking_, std::adopt_lock);
  if (std::exchange(finished_, true)) return;
  inspector.describe_all();
  examine(now_ms(), true);
  if (!has_open_leases()) return;
  nanosleep(&kLastLook, nullptr);
  examine(now_ms(), true);
  inspector.mark_ended_idle();
}

}  // namespace leasewatch::shim
