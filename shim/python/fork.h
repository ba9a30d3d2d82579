#pragma once

namespace leasewatch::python {

// From 3.12, os.fork() warns if the process has other threads. The shim's own are safe to fork under, so they stand
// aside for the call.
void hide_threads_from_fork();

}  // namespace leasewatch::python
