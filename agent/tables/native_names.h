#pragma once

#include "agent/snapshot/stack.h"

namespace leasewatch {

// A place in a native module, as the table has it.
struct RawFrame {
  std::string path;
  std::string build_id;
  uint32_t offset = 0;
  bool wants_lines = true;
};

// Gives raw frames their names.
class NativeNames {
 public:
  NativeNames() = default;
  NativeNames(const NativeNames&) = delete;
  NativeNames& operator=(const NativeNames&) = delete;
  virtual ~NativeNames() = default;

  // Outermost first, and empty if it has none. Null until await() has looked it up.
  virtual const std::vector<Location>* find(const RawFrame& frame) = 0;
  // Looks up all that find() could not give. False if that takes too long for now; the work goes on meanwhile.
  virtual bool await() = 0;
};

}  // namespace leasewatch
