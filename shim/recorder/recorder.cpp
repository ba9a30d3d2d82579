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

Recorder::Recorder(table::Table& table, const Options& options)
    : stacks(table),
      descriptions(table, stacks),
      catalog(table, stacks, descriptions),
      connects(table, stacks),
      budget(options.all_stacks),
      leases(table, budget),
      inspector(table, catalog, leases, options.keep_orphans),
      holders(table, options.all_stacks),
      table_(table),
      historian_(table, inspector) {
  name_service(options.service);
  table.header.version.set(table::kVersion);
  table.header.magic.publish(table::kMagic);
}

void Recorder::add_examiner(Examiner examiner) {
  auto* added = static_cast<ExaminerLink*>(std::calloc(1, sizeof(ExaminerLink)));
  if (added == nullptr)
    return catalog.add_unseen("some pools", "the system refused the shim the memory to follow them");
  added->examiner = examiner;
  table::Cell<ExaminerLink*>* end = &examiners_;
  for (ExaminerLink* link = nullptr; !end->replace(link, added); link = nullptr) {
    if (link->examiner == examiner) return std::free(added);
    end = &link->next;
  }
}

bool Recorder::has_open_leases() const {
  for (uint32_t slot = 1, used = table_.header.leases.get(); slot < used; ++slot) {
    if (table::state_of(table_.leases[slot]).phase != Phase::free) return true;
  }
  return false;
}

void Recorder::examine(Millis now, bool last) {
  const Millis gap = now - last_tick_ms_;
  const Millis ran_ms = std::min(gap, kLongestRunningGapMs);
  last_tick_ms_ = now;
  for (const ExaminerLink* link = examiners_.acquire(); link != nullptr; link = link->next.acquire()) {
    link->examiner(*this, last);
  }
  inspector.sweep(now, ran_ms);
  holders.refill(ran_ms);
  const uint64_t grants = historian_.record(now, ran_ms, gap >= kPauseMs);
  budget.refill(ran_ms, grants * 1000 / static_cast<uint64_t>(std::max(gap, Millis{1})));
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
  examine(now_ms(), true);
  if (!has_open_leases()) return;
  nanosleep(&kLastLook, nullptr);
  examine(now_ms(), true);
  inspector.mark_ended_idle();
}

}  // namespace leasewatch::shim
