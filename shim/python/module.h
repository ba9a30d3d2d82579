#pragma once

#include "shim/python/object.h"

namespace leasewatch::python {

// What the embedded Python imports from `.native`, as a dictionary. embedded/native.pyi has the signatures.
Ref create_native_members();

}  // namespace leasewatch::python
