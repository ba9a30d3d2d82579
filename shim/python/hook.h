#pragma once

// A hook stands in for a function of a library, and tells an adapter about each call. It is no Python function, so it
// adds no frame to a traceback and moves no warning's line. To all who ask it shows the function's own attributes.

#include "shim/python/object.h"

namespace leasewatch::python {

// token = before(*arguments), and then after(token, result) or failed(token, error), unless the token is None.
struct Callbacks {
  Ref before;
  Ref after;   // may be null
  Ref failed;  // may be null

  // False when the service was interrupted meanwhile, by a signal handler perhaps, and that exception is set.
  bool start(Object* arguments, Object* keywords, Ref& token) const;
  // Takes what the function returned, or null with its exception set, and gives back the same.
  Object* end(Object* token, Object* result) const;
};

bool define_hooks();

// `awaited`: the function returns a coroutine, and the callbacks go around that one's run.
// `sends_errand`: it also has a worker thread call its first argument.
void install_hook(Object* owner, Object* name, Object* original, Object* before, Object* after, Object* failed,
                  bool awaited, bool sends_errand);

// test(error, traceback) says whether an exception from the shim's own Python code is really the service's.
void set_interruption_test(Object* test);
// For what the shim's own Python code returned. Counts and clears a fault. False if an exception must go on.
bool survive(Object* returned);

}  // namespace leasewatch::python
