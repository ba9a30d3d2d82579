#pragma once

#include "agent/attach/jvm_target.h"

namespace leasewatch {

// Loads the shim into the JVM through HotSpot's attach listener, unless it is there, and has it serve a request of
// shim/jvm/protocol.h. Returns the answer. Call check_attachable() first. Throws Error.
std::string ask_shim(const JvmTarget& jvm, const std::string& shim, std::string_view request);

}  // namespace leasewatch
