#include "shim/native/session.h"

#include <sys/prctl.h>

#include <new>
#include <utility>

#include "shim/native/description.h"
#include "shim/recorder/process.h"
#include "shim/recorder/table_file.h"

namespace leasewatch::native {
namespace {

// With more open leases than this, each one's socket is asked about less often than every tick.
constexpr uint32_t kSocketsPerTick = 256;

using ThreadName = std::array<uint64_t, 2>;

void report_no_memory(shim::Recorder& recorder) {
  recorder.catalog.add_unseen("native pools", "the system refused the shim the memory to follow them");
}

// It runs after the program's exit handlers and destructors, which may still give leases back.
[[gnu::destructor]] void take_last_look() {
  if (Session* session = Session::current(); session != nullptr && shim::under_run()) session->recorder.finish();
}

}  // namespace

void* reserve_memory(shim::Recorder& recorder, size_t bytes) {
  void* memory = shim::map_zeroed(bytes);
  if (memory == nullptr) report_no_memory(recorder);
  return memory;
}

[[gnu::noinline]] Session* Session::create() {
  static pthread_once_t fork_handler = PTHREAD_ONCE_INIT;
  pthread_once(&fork_handler, [] { pthread_atfork(nullptr, nullptr, [] { running.set(nullptr); }); });
  shim::Recorder* recorder = shim::start_recorder();
  void* memory = recorder != nullptr ? reserve_memory(*recorder, sizeof(Session)) : nullptr;
  if (memory == nullptr) return nullptr;

  auto* session = new (memory) Session(*recorder);
  const bool has_room = session->watches_.reach(0);
  if (!has_room) report_no_memory(*recorder);
  if (Session* first = nullptr; !has_room || !running.replace(first, session)) {
    session->~Session();
    shim::unmap(memory, sizeof(Session));
    return first;
  }
  recorder->descriptions.add_to_process(kDescription);
  recorder->add_examiner([](shim::Recorder&, bool last) { current()->examine(last); });
  return current();
}

[[gnu::noinline]] LeaseId Session::leave_unrecorded(LeaseId id, table::RouteId route) {
  leases.count_unrecorded(route);
  leases.give_up(id, false);
  return {};
}

[[gnu::noinline]] void Session::capture_stack(LeaseId id) {
  const int64_t started_ns = shim::now_ns();
  ThreadName name{};
  prctl(PR_GET_NAME, name.data());
  Watch& target = watch(id);
  target.thread_name[0].set(name[0]);
  target.thread_name[1].set(name[1]);
  const table::StackId stack = stacks.capture();
  target.stack.publish(stack);
  leases.stack_captured(id, shim::now_ns() - started_ns);
}

void Session::reuse_stack(LeaseId id, table::StackId stack) {
  watch(id).thread_name[0].set(0);
  watch(id).stack.publish(stack);
  leases.stack_captured(id, 0);
}

void Session::orphan_leases(const void* context) {
  for (uint32_t slot = 1, used = slots_watched(); slot < used; ++slot) {
    const LeaseId id = watches_[slot].id.acquire();
    if (!id || watches_[slot].context.get() != context) continue;
    leases.give_up(id, false);
    Activity unknown = Activity::unknown;
    watches_[slot].activity.replace(unknown, Activity::idle);
    leases.orphan(id, watches_[slot].activity.get());
  }
}

void Session::examine_lease(const Watch& watch, LeaseMemory& memory, bool ask_kernel, bool last) {
  // A lease that says that it moves, as most do, costs no system call.
  const uint32_t progress = watch.progress.get();
  if (std::exchange(memory.progress, progress) == progress && ask_kernel) {
    memory.socket = socket_state(watch.fd.get(), watch.cookie.get());
  }
  if (memory.socket.connected) leases.handshaking(memory.id);

  const Judge judge = watch.judge.get();
  Activity activity = judge != nullptr ? judge(*this, watch, memory) : watch.activity.get();
  // Bytes that pile up unread are not the holder's progress.
  if (memory.socket.open && (activity != Activity::idle || !memory.socket.readable))
    memory.bytes = memory.socket.bytes_moved;
  if (judge == nullptr && activity == Activity::unknown) {
    // A holder that says nothing may be at work. It is not if its response lies unread, or if the process is ending.
    if (last || (memory.socket.readable && leases.phase(memory.id) == Phase::responded)) activity = Activity::idle;
  }
  const auto request = recorder.inspector.observe(memory.id, activity, progress + memory.bytes);
  const table::StackId stack = watch.stack.acquire();
  if (request == shim::Inspector::Request::describe) {
    const ThreadName name{watch.thread_name[0].get(), watch.thread_name[1].get()};
    const std::string_view text(reinterpret_cast<const char*>(name.data()), sizeof name);
    recorder.inspector.describe(memory.id, stack, shim::at_most(text, text.find('\0')));
  }
}

void Session::examine(bool last) {
  const uint32_t used = slots_watched();
  const uint32_t period = used / kSocketsPerTick + 1;
  const uint32_t tick = ticks_.add(1);
  for (uint32_t slot = 1; slot < used; ++slot) {
    const LeaseId id = watches_[slot].id.acquire();
    if (!id || leases.phase(id) == Phase::free || !memories_.reach(slot)) continue;
    LeaseMemory& memory = memories_[slot];
    const bool seen_before = memory.id && memory.id.generation == id.generation;
    if (!seen_before) memory = {.id = id, .progress = watches_[slot].progress.get()};
    examine_lease(watches_[slot], memory, last || (seen_before && (tick + slot) % period == 0), last);
  }
  if (!last) looks_.look_round(used);
  for (uint32_t slot = 1; slot <= last_idle_slot_.get(); ++slot) {
    const auto [route, count] = idle_[slot].get();
    for (uint32_t left = std::min(count, table::kMaxLeases); left != 0; --left)
      recorder.inspector.idle_connection(route, 0);
  }
}

}  // namespace leasewatch::native
