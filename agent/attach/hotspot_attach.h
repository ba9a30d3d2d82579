#pragma once

#include "agent/attach/jvm_target.h"

namespace leasewatch {

// Loads a native agent into the JVM through HotSpot's attach listener, and returns once the agent has started.
// Call check_attachable() first. Throws Error.
void load_agent(const JvmTarget& jvm, const std::string& library, std::string_view options);

}  // namespace leasewatch
