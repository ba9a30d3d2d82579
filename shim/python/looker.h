#pragma once

#include <semaphore.h>

#include "shim/recorder/holders.h"

namespace leasewatch::python {

class Session;

// Looks at holders for the ticker. That takes the GIL, which another thread may keep for as long as it likes, so each
// round of looks has a thread of its own, for which the ticker waits only briefly. A calm process starts none.
class Looker {
 public:
  explicit Looker(Session& session) : session_(session), pauses_(exiting_ != pthread_t{} ? 1 : 0) {
    sem_init(&finished_, 0, 0);
  }

  void tick(bool last);
  // Waits for the round under way, and starts no other until resume(). Call it without the GIL.
  void pause();
  void resume();
  // The calling thread is ending the process, so whatever it holds will not come back. A looker that is made later
  // starts paused.
  static void note_exit() { exiting_ = pthread_self(); }

 private:
  static constexpr size_t kMostLooks = 12;
  static constexpr size_t kMostLastLooks = 256;

  struct Look {
    shim::LeaseId id;
    shim::Sighting sighting;
    int64_t spent_ns;
    bool taken;
  };

  void choose(bool last);
  void look();
  void collect(Millis patience_ms);

  static inline constinit pthread_t exiting_{};

  Session& session_;
  shim::Mutex control_;
  sem_t finished_{};
  pthread_t thread_{};
  bool under_way_ = false;
  bool joined_ = false;
  uint32_t pauses_;
  uint32_t last_slot_ = 0;
  const void* running_before_ = nullptr;
  size_t count_ = 0;
  shim::ZeroedArray<Look, kMostLastLooks> looks_;
};

}  // namespace leasewatch::python
