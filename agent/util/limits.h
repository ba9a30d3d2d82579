#pragma once

// Each watched process takes one descriptor.

#include <cstdint>

#include "agent/util/fd.h"

namespace leasewatch {

// Raises the soft limit, which is usually 1,024, to the hard one.
void allow_many_descriptors();
uint64_t descriptor_limit();

// Enough for the server's connections and for a search, so that an agent that is full can still say so.
inline constexpr uint64_t kSpareDescriptors = 96;

// Whether `fd` can be held on to without using up the spare descriptors. It may get another number.
bool can_keep(Fd& fd);

}  // namespace leasewatch
