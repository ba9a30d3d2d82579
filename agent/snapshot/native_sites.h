#pragma once

#include "agent/snapshot/stack.h"

namespace leasewatch {

std::string_view module_name(std::string_view path);

// Whether a module is part of the runtime, or libcurl itself.
bool is_native_plumbing(std::string_view module_path);

// As owner_of(), for native code. One of `libraries` may also be the start of a module's file name.
Owner native_owner_of(std::string_view module_path, std::string_view function,
                      const std::vector<std::string>& libraries);

}  // namespace leasewatch
