#pragma once

#include <string>

namespace leasewatch {

// libleasewatch.so, in the lib directory beside this program's bin. Throws Error if it is not there.
std::string shim_path();

}  // namespace leasewatch
