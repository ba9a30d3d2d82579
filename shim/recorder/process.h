#pragma once

// The recorder of this process, and the thread that ticks it. Neither exists until an adapter first needs them.

#include "shim/recorder/recorder.h"

namespace leasewatch::shim {

// Null when the shim is turned off, or while the system refuses memory, a descriptor or a thread; it tries again at
// most once a second. `service` is the name to use if the environment gives none. The child of a fork gets a new
// recorder, and its parent's goes on working there but records to nowhere.
Recorder* start_recorder(std::string_view service = {});

}  // namespace leasewatch::shim
