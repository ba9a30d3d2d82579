#pragma once

#include <pthread.h>

#include <optional>

#include "shim/table/vocabulary.h"

namespace leasewatch::python {

// What a thread of this process is doing, by the system call that it is in. Python's own frames do not show a call
// into C, such as time.sleep(). `own_fd` is its lease's socket. Nothing if /proc does not tell.
std::optional<Doing> blocked_on(pthread_t thread, int own_fd);

}  // namespace leasewatch::python
