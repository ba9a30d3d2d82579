#pragma once

#include "shim/python/object.h"
#include "shim/recorder/stack_store.h"

namespace leasewatch::python {

// Where this program's code lies. A directory ends in a slash, or is empty.
void set_layout(Object* standard_library, Object* launchers, Object* working_directory, Object* own_package);

// What is kept of a frame: nothing that could keep a local alive.
struct Place {
  static Place of(Object* frame);

  bool is_application() const;
  // Whether it is in the shim's own Python code.
  bool is_own() const;
  // The shim's own frames are left out, so for one of them it is `caller`.
  table::StackId push(shim::StackStore& store, table::StackId caller) const;

  Ref code;
  Ref module;
  int line = 0;
};

}  // namespace leasewatch::python
