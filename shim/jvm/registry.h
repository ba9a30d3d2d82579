#pragma once

// The adapters, the classes that they hook and the classes that they are made of. The build writes the tables.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace leasewatch::jvm {

struct Range {
  uint32_t start = 0;
  uint32_t length = 0;
};

struct Adapter {
  const char* class_name = nullptr;
  Range classes;  // of kNeededClasses, which indexes kPackedClasses
};

inline constexpr uint16_t kNoAdapter = UINT16_MAX;

// A class that matters, by the end of its name, so that relocated copies match too.
struct Target {
  std::string_view suffix;
  std::string_view client;  // empty for a class that only adds detail
  uint16_t simple_length = 0;
  uint16_t adapter = kNoAdapter;
  uint16_t recipe = 0;
};

#include "registry.inc"

// Those with this class's simple name, whose packages have yet to be compared. Most steps compare only lengths.
inline std::span<const Target> targets_named_like(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  const auto key = [](const Target& target) {
    std::string_view simple = target.suffix;
    simple.remove_prefix(simple.size() - target.simple_length);
    return std::pair{simple.size(), simple};
  };
  return std::ranges::equal_range(kTargets, std::pair{name.size(), name}, {}, key);
}

}  // namespace leasewatch::jvm
