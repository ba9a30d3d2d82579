#include "shim/python/session.h"

#include <new>

#include "shim/native/session.h"
#include "shim/recorder/process.h"

namespace leasewatch::python {
namespace {

// With more open leases than this, each one's socket is asked about less often than every tick.
constexpr uint32_t kSocketsPerTick = 256;
constexpr uint32_t kTicksPerRestingCheck = 8;
// A collected generator may yet close its response, and an asynchronous one does that in a task of its own.
constexpr uint32_t kTicksToProveLeak = 12;

}  // namespace

Session* Session::create() {
  static pthread_once_t fork_handler = PTHREAD_ONCE_INIT;
  pthread_once(&fork_handler, [] { pthread_atfork(nullptr, nullptr, [] { running_.set(nullptr); }); });
  shim::Recorder* recorder = shim::start_recorder();
  void* memory = recorder != nullptr ? native::reserve_memory(*recorder, sizeof(Session)) : nullptr;
  if (memory == nullptr) return nullptr;

  running_.publish(new (memory) Session(*recorder));
  recorder->descriptions.add_to_process(text_of(description_));
  recorder->add_examiner([](shim::Recorder&, bool last) { current()->examine(last); });
  return current();
}

uint32_t Session::claim_resting() {
  if (first_free_resting_ != 0) return std::exchange(first_free_resting_, resting_[first_free_resting_].next_free);
  return last_resting_.get() + 1 < table::kMaxIdleSockets ? last_resting_.add(1) : 0;
}

void Session::free_resting(uint32_t index) {
  resting_[index].route.set(0);
  if (index != 0) resting_[index].next_free = std::exchange(first_free_resting_, index);
}

// A pool closes its idle connections in many places, and the kernel knows of them all.
void Session::count_resting() {
  for (uint32_t index = 1; index <= last_resting_.get(); ++index) {
    const table::RouteId route = resting_[index].route.acquire();
    const uint64_t cookie = resting_[index].cookie.get();
    if (route == 0) continue;
    if (resting_[index].lost.get()) {
      recorder.inspector.lost_by_library(route);
      continue;
    }
    if (cookie != 0 && resting_[index].closed_cookie != cookie && (ticks_ + index) % kTicksPerRestingCheck == 0 &&
        shim::socket_cookie(resting_[index].fd.get()) != cookie) {
      resting_[index].closed_cookie = cookie;
    }
    if (cookie == 0 || resting_[index].closed_cookie != cookie) recorder.inspector.idle_connection(route, cookie);
  }
}

void Session::describe(const Watch& watch, shim::LeaseId id) {
  std::array<char, std::tuple_size_v<decltype(watch.holder_name)>> name{};
  const table::StackId stack = watch.stack.acquire();
  std::ranges::transform(watch.holder_name, name.begin(), &table::Cell<char>::get);
  const std::string_view text(name.data(), name.size());
  if (stack != 0) recorder.inspector.describe(id, stack, shim::at_most(text, text.find('\0')));
}

void Session::settle(Watch& watch, Memory& memory, bool last) {
  const bool collected = watch.fate.get() == Watch::Fate::collected;
  if (!collected && ++memory.ticks_without_handle < kTicksToProveLeak && !last) return;
  // First, or a reader could see the leak and be told that it has no stack.
  describe(watch, memory.id);
  recorder.leases.prove_leaked(memory.id);
  if (collected) recorder.leases.take_back(memory.id, Outcome::collected);
}

void Session::examine_lease(Watch& watch, Memory& memory, bool ask_kernel, bool last) {
  const Activity activity = watch.users.get() != 0 ? Activity::reading : watch.at_rest.get();
  // A lease that says that it moves, as most do, costs no system call.
  const uint32_t progress = watch.progress.get();
  if (std::exchange(memory.progress, progress) == progress && ask_kernel) {
    const native::SocketState socket = native::socket_state(watch.fd.get(), watch.cookie.get());
    // Bytes that pile up unread are not the holder's progress, and an event loop reads ahead of it.
    if (socket.open && activity != Activity::idle) memory.bytes = socket.bytes_moved;
  }
  const auto request = recorder.inspector.observe(memory.id, activity, progress + memory.bytes);
  if (request == shim::Inspector::Request::describe || last) describe(watch, memory.id);
  if (watch.fate.get() != Watch::Fate::held) settle(watch, memory, last);
}

void Session::examine(bool last) {
  const uint32_t used = slots_watched();
  const uint32_t period = used / kSocketsPerTick + 1;
  ++ticks_;
  for (uint32_t slot = 1; slot < used; ++slot) {
    const shim::LeaseId id = watches_[slot].id.acquire();
    if (!id || recorder.leases.phase(id) == Phase::free || !memories_.reach(slot)) continue;
    Memory& memory = memories_[slot];
    if (!memory.id || memory.id.generation != id.generation) {
      memory = {.id = id, .progress = watches_[slot].progress.get()};
    }
    examine_lease(watches_[slot], memory, last || (ticks_ + slot) % period == 0, last);
  }
  count_resting();
  looker.tick(last);
}

}  // namespace leasewatch::python
