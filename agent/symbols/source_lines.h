#pragma once

#include <elfutils/libdw.h>

#include "agent/snapshot/stack.h"

namespace leasewatch {

// The function at an address of a compilation unit, then those inlined there, outermost first.
std::vector<Location> locate_in(Dwarf_Die& unit, uint64_t address);

}  // namespace leasewatch
