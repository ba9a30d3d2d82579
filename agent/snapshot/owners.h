#pragma once

#include <map>

#include "agent/snapshot/description.h"

namespace leasewatch {

// Tells whose code a frame is, by the patterns that the process's runtimes and adapters have given.
class Owners {
 public:
  // False if the key is not about owners.
  bool add(std::string_view key, std::string_view patterns);

  Owner of_managed(const Location& location) const;
  Owner of_native(std::string_view module_path, const Location& location) const;
  // Whether a native module is part of the runtime, or the pool's own library.
  bool is_plumbing(std::string_view module_path) const;

 private:
  bool fits(Owner owner, const Location& location) const;
  bool is_relocated_library(std::string_view function) const;

  std::map<Owner, std::vector<std::string>> patterns_;
};

std::string_view module_name(std::string_view path);

// A function's name as its author wrote it, without what an instrumentation agent added.
std::string original_name(std::string function);

}  // namespace leasewatch
