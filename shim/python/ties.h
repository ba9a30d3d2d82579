#pragma once

// What the shim knows of a library's object is kept beside it and not in it, where vars() and pickle would find it.

#include "shim/python/object.h"

namespace leasewatch::python {

// Keeps `value` for as long as `object` lives, and then calls its dropped(), if it has one.
void tie(Object* object, Object* value);
void untie(Object* object);
Ref tied(Object* object);

}  // namespace leasewatch::python
