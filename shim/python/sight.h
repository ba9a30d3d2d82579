#pragma once

#include "shim/python/session.h"

namespace leasewatch::python {

// One round of looks at holders, from a thread that is none of them and has the GIL.
class Sight {
 public:
  // `running_before` is the task that the last round found running, and becomes this round's.
  Sight(Session& session, pthread_t exiting, const void*& running_before)
      : session_(session), exiting_(exiting), running_now_(running_before), running_before_(running_before) {}

  shim::Sighting of(const Holder& holder, const Watch& watch);

 private:
  Doing see(const Holder& holder, int fd, Frames& frames, shim::Sighting& sighting);
  Doing see_task(const Holder& holder, int fd, Frames& frames, shim::Sighting& sighting);

  Session& session_;
  pthread_t exiting_;
  const void*& running_now_;
  const void* running_before_;
};

}  // namespace leasewatch::python
