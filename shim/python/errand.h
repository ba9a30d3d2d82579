#pragma once

// An errand is a function that a task hands to a worker thread and then awaits, as FastAPI does with each synchronous
// dependency and view. What it leases is the task's, so a session is followed from one worker to the next.

#include "shim/python/holder.h"

namespace leasewatch::python {

bool define_errands();

// The same arguments, with the first made an errand.
Ref with_errand(Object* arguments);
// A hook's `before`: the running task is the one that awaits the errand in the first argument.
Object* claim_errand(Object* self, Object* arguments, Object* keywords);

// The task that this thread is running an errand for, or null.
const Holder* sender_to(const Holder& thread);
// The thread that is running an errand for this task, or null.
const Holder* runner_for(const Holder& task);

}  // namespace leasewatch::python
