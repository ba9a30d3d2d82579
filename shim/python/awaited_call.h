#pragma once

#include "shim/python/hook.h"

namespace leasewatch::python {

bool define_awaited_calls();

// Takes a coroutine, or null with an exception set, and gives one that stands in for it. The callbacks start with its
// first step, since that may be in another task than the call. `hook` keeps them alive.
Object* follow_coroutine(Object* coroutine, Object* hook, const Callbacks& callbacks, Object* arguments,
                         Object* keywords);

// The coroutine that `object` stands in for, or else `object`.
Object* coroutine_behind(Object* object);

}  // namespace leasewatch::python
