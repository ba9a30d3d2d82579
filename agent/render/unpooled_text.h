#pragma once

#include "agent/render/text_parts.h"

namespace leasewatch {

// The sockets that no known pool owns. Those of a process that has pools are shown only in detail, or when stalled.
Lines unpooled_lines(const Report& report, Detail detail);

}  // namespace leasewatch
