#pragma once

// This process's recorder, and what the ticker needs to know of Python's leases and connections. The ticker never takes
// the GIL, and so never touches a Python object.

#include "shim/python/looker.h"
#include "shim/python/stack_cache.h"
#include "shim/recorder/growing_array.h"
#include "shim/recorder/recorder.h"

namespace leasewatch::python {

class Lease;

// Written under the GIL, and read by the ticker.
struct Watch {
  enum class Fate : uint8_t {
    held,
    handle_gone,  // and unless the lease comes back at once, it never will
    collected,    // the slot is back, and the ticker is to record that
  };

  table::Cell<shim::LeaseId> id;
  table::Cell<uint64_t> cookie;
  table::Cell<int> fd;
  table::Cell<table::StackId> stack;
  table::Cell<uint32_t> progress;
  table::Cell<uint16_t> users;  // calls that are using the connection now
  table::Cell<Activity> at_rest;
  table::Cell<Fate> fate;
  std::array<table::Cell<char>, 32> holder_name;
  Object* lease;  // a reference, and only for those who have the GIL
};

// A connection that no lease has. The route is 0 while one does.
struct Resting {
  table::Cell<table::RouteId> route;
  table::Cell<int> fd;
  table::Cell<uint64_t> cookie;
  table::Cell<bool> lost;  // the pool counts it as leased
  uint32_t next_free;
  uint64_t closed_cookie;  // the ticker's
};

class Session {
 public:
  // Null until start(), and again in the child of a fork. So an id is good only while its session is the current one.
  static Session* current() { return running_.acquire(); }
  // Null when there is no recorder.
  static Session* start() {
    Session* session = current();
    return session != nullptr ? session : create();
  }
  // What each session is to say of the runtime.
  static void describe_runtime(Object* text) { description_ = Ref::share(text).release(); }

  // False if the system refuses the memory to watch this lease.
  bool make_room_for(shim::LeaseId id) { return watches_.reach(id.slot); }
  Watch& watch(shim::LeaseId id) { return watches_[id.slot]; }
  uint32_t slots_watched() const { return std::min(recorder.slots_used(), static_cast<uint32_t>(watches_.size())); }

  // 0 when there is no room, which is as safe to use as any other.
  uint32_t claim_resting();
  void free_resting(uint32_t index);
  Resting& resting(uint32_t index) { return resting_[index]; }

  shim::Recorder& recorder;
  StackCache stacks;
  Looker looker;
  Lease* newest = nullptr;  // of those that are open

 private:
  // The ticker's memory of one lease.
  struct Memory {
    shim::LeaseId id;
    uint64_t bytes;
    uint32_t progress;
    uint32_t ticks_without_handle;
  };

  explicit Session(shim::Recorder& started) : recorder(started), stacks(started.stacks), looker(*this) {}

  static Session* create();
  void examine(bool last);
  void examine_lease(Watch& watch, Memory& memory, bool ask_kernel, bool last);
  void settle(Watch& watch, Memory& memory, bool last);
  void describe(const Watch& watch, shim::LeaseId id);
  void count_resting();

  static inline constinit table::Cell<Session*> running_;
  static inline constinit Object* description_ = nullptr;

  uint32_t ticks_ = 0;
  uint32_t first_free_resting_ = 0;
  table::Cell<uint32_t> last_resting_;
  shim::ZeroedArray<Resting, table::kMaxIdleSockets> resting_;
  shim::GrowingArray<Watch, table::kMaxLeases> watches_;
  shim::GrowingArray<Memory, table::kMaxLeases> memories_;
};

}  // namespace leasewatch::python
