#pragma once

// What the shim knows of a library's object is kept beside it and not in it, where vars() and pickle would find it.

#include "shim/python/object.h"

namespace leasewatch::python {

// Keeps `value` for as long as `object` lives, and then calls its dropped(), if it has one.
void tie(Object* object, Object* value);
void untie(Object* object);
// For an object that takes no weak reference. The tie is to its address, and lasts until unpin().
void pin(const void* address, Object* value);
void unpin(const void* address, Object* value);
Ref tied(Object* object);

}  // namespace leasewatch::python
