#pragma once

// What the C API and the libcurl adapter share: this process's recorder, and what the ticker needs of each open lease.

#include "shim/native/call_stacks.h"
#include "shim/native/holder_looks.h"
#include "shim/native/socket_state.h"
#include "shim/recorder/recorder.h"

namespace leasewatch::native {

using shim::LeaseId;
class Session;
struct Watch;

// The ticker's memory of one lease.
struct LeaseMemory {
  LeaseId id;
  uint32_t progress;
  uint64_t bytes;
  SocketState socket;
  // For the judge.
  uint32_t calls;
  uint32_t ticks_unattended;
  Phase parked_in;
};

// An adapter's own judgement of what a holder is doing. The ticker calls it.
using Judge = Activity (*)(Session& session, const Watch& watch, LeaseMemory& memory);

// Written by the lease's holder and read by the ticker, which never touches the service's own objects.
struct alignas(64) Watch {
  table::Cell<LeaseId> id;
  table::Cell<Judge> judge;  // null: go by `activity`
  table::Cell<const void*> context;
  table::Cell<uint64_t> cookie;
  table::Cell<int> fd;
  table::Cell<table::StackId> stack;
  table::Cell<uint32_t> progress;
  table::Cell<clockid_t> holder;  // its thread's clock, or 0 if it is not to be looked at
  table::Cell<Activity> activity;
  std::array<table::Cell<uint64_t>, 2> thread_name;

  void moved() { progress.set(progress.get() + 1); }
};

class Session {
 public:
  // Null until start(), and again in the child of a fork. So an id is good only while its session is the current one.
  static Session* current() { return running.acquire(); }
  // Null when there is no recorder.
  static Session* start() {
    Session* session = current();
    return session != nullptr ? session : create();
  }

  Watch& watch(LeaseId id) { return watches_[id.slot]; }
  uint32_t ticks() const { return ticks_.get(); }

  LeaseId wait(table::RouteId route, uint32_t timeout_ms, uint64_t thread, Judge judge = nullptr,
               const void* context = nullptr, uint32_t pool_demand = 0) {
    const LeaseId id = leases.wait(route, timeout_ms, thread, pool_demand);
    if (!watches_.reach(id.slot)) [[unlikely]]
      return leave_unrecorded(id, route);
    Watch& fresh = watch(id);
    fresh.judge.set(judge);
    fresh.context.set(context);
    fresh.cookie.set(0);
    fresh.stack.set(0);
    fresh.holder.set(0);
    fresh.activity.set(Activity::unknown);
    fresh.id.publish(id);
    return id;
  }

  // Gives the lease the calling thread's stack, or one that was captured before.
  void capture_stack(LeaseId id);
  void reuse_stack(LeaseId id, table::StackId stack);

  void use_socket(LeaseId id, int fd, uint64_t cookie) {
    watch(id).fd.set(fd);
    watch(id).cookie.set(cookie);
  }

  shim::Receipt release(LeaseId id, table::RouteId route, bool reusable, Outcome reason) {
    const table::StackId stack = watch(id).stack.get();
    const shim::Receipt receipt = leases.release(id, reusable, reason);
    if (receipt.sample) [[unlikely]]
      leases.sample(recorder.catalog.site(route, stack), receipt);
    return receipt;
  }

  // The pool that gave this context to its leases is gone.
  void orphan_leases(const void* context);

  // For pools that count their own idle connections.
  void set_idle(table::RouteId route, uint32_t count) {
    if (!recorder.catalog.is_current(route)) return;
    idle_[route % table::kMaxRoutes].set({route, count});
    last_idle_slot_.raise(route % table::kMaxRoutes);
  }

  // Only where holders say when they read does silence mean that nobody is reading.
  void note_reported_read(table::RouteId route) {
    if (!reports_reads(route)) reports_reads_[route % table::kMaxRoutes].set(route);
  }
  bool reports_reads(table::RouteId route) const { return reports_reads_[route % table::kMaxRoutes].get() == route; }

  shim::Recorder& recorder;
  shim::Leases& leases;
  CallStacks stacks;
  shim::Mutex entering;  // for a pool from before the session, which several threads may bring in at once

 private:
  struct alignas(8) IdleCount {
    table::RouteId route;
    uint32_t count;
  };

  explicit Session(shim::Recorder& started) : recorder(started), leases(started.leases), stacks(started.stacks) {}

  static Session* create();
  LeaseId leave_unrecorded(LeaseId id, table::RouteId route);
  uint32_t slots_watched() const { return std::min(recorder.slots_used(), static_cast<uint32_t>(watches_.size())); }
  void examine(bool last);
  void examine_lease(const Watch& watch, LeaseMemory& memory, bool ask_kernel, bool last);

  static inline constinit table::Cell<Session*> running;

  table::Cell<uint32_t> ticks_;
  table::Cell<uint32_t> last_idle_slot_;
  shim::ZeroedArray<table::Cell<IdleCount>, table::kMaxRoutes> idle_;
  shim::ZeroedArray<table::Cell<table::RouteId>, table::kMaxRoutes> reports_reads_;
  HolderLooks looks_{*this};
  shim::GrowingArray<Watch, table::kMaxLeases> watches_;
  shim::GrowingArray<LeaseMemory, table::kMaxLeases> memories_;
};

// Zeroed pages that cost nothing until they are used, and are never given back. Null if the system refuses.
void* reserve_memory(shim::Recorder& recorder, size_t bytes);

}  // namespace leasewatch::native
