#include "shim/python/looker.h"

#include <sys/prctl.h>

#include <mutex>

#include "shim/native/socket_state.h"
#include "shim/python/binding.h"
#include "shim/python/lease.h"
#include "shim/python/sight.h"
#include "shim/recorder/process.h"

namespace leasewatch::python {
namespace {

// A thread that is running Python gives up the GIL within 5 ms.
constexpr Millis kPatienceMs = 20;
constexpr Millis kLastPatienceMs = 2000;

bool await(sem_t& semaphore, Millis patience_ms) {
  constexpr int64_t kNsPerSecond = 1'000'000'000;
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  const int64_t ns = until.tv_nsec + patience_ms * 1'000'000;
  until = {until.tv_sec + ns / kNsPerSecond, ns % kNsPerSecond};
  return sem_timedwait(&semaphore, &until) == 0;
}

// That takes a lock of CPython's, which before 3.12 the child of a fork would inherit and wait on for good.
ThreadState* new_thread_state() {
  const shim::DelayFork delay;
  return delay.in_time() && is_running() ? py.PyThreadState_New(py.PyInterpreterState_Main()) : nullptr;
}

}  // namespace

void Looker::choose(bool last) {
  const uint32_t used = session_.slots_watched();
  count_ = 0;
  for (uint32_t i = 1, start = last_slot_; i <= used && count_ < (last ? kMostLastLooks : kMostLooks); ++i) {
    const uint32_t slot = (start + i) % used;
    const shim::LeaseId id = session_.watch({slot}).id.acquire();
    if (!id || !session_.recorder.holders.wants_look(id, last)) continue;
    looks_[count_++] = {.id = id};
    last_slot_ = slot;
  }
}

// It runs no Python code and starts no collection, so no thread of the service moves meanwhile, and none of the
// service's finalizers runs here.
void Looker::look() {
  ThreadState* state = new_thread_state();
  if (state == nullptr) return;
  py.PyEval_RestoreThread(state);
  {
    const NoCollection no_collection;
    int64_t started_ns = shim::now_ns();
    Sight sight(session_, exiting_, running_before_);
    for (size_t i = 0; i < count_; ++i) {
      Look& look = looks_[i];
      const Watch& watch = session_.watch(look.id);
      const Lease* lease = Class<Lease>::of(watch.lease);
      if (lease == nullptr || watch.id.get().generation != look.id.generation || lease->holder().key() == 0) continue;
      look.sighting = sight.of(Holder(lease->holder()), watch);
      look.spent_ns = shim::now_ns() - started_ns;
      started_ns += look.spent_ns;
      look.taken = true;
    }
  }
  py.PyThreadState_Clear(state);
  py.PyThreadState_DeleteCurrent();
}

void Looker::collect(Millis patience_ms) {
  if (!under_way_ || !await(finished_, patience_ms)) return;
  if (!joined_) pthread_join(thread_, nullptr);
  under_way_ = false;
  for (size_t i = 0; i < count_; ++i) {
    if (looks_[i].taken) session_.recorder.holders.record(looks_[i].id, looks_[i].sighting, looks_[i].spent_ns);
  }
}

void Looker::tick(bool last) {
  const std::unique_lock lock(control_, std::try_to_lock);
  if (!lock.owns_lock()) return;
  collect(last ? kLastPatienceMs : 0);
  if (under_way_ || pauses_ != 0) return;
  choose(last);
  const auto run = [](void* self) -> void* {
    prctl(PR_SET_NAME, "leasewatch-look");
    static_cast<Looker*>(self)->look();
    sem_post(&static_cast<Looker*>(self)->finished_);
    return nullptr;
  };
  joined_ = false;
  under_way_ = count_ != 0 && shim::start_thread(thread_, run, this);
  collect(last ? kLastPatienceMs : kPatienceMs);
}

void Looker::pause() {
  const std::lock_guard lock(control_);
  ++pauses_;
  if (under_way_ && !std::exchange(joined_, true)) pthread_join(thread_, nullptr);
}

void Looker::resume() {
  const std::lock_guard lock(control_);
  --pauses_;
}

}  // namespace leasewatch::python
