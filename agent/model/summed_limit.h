#pragma once

#include <cstdint>
#include <optional>

namespace leasewatch {

// The limit of several pools or routes that share a name. One that has none leaves the whole with none.
class SummedLimit {
 public:
  // 0: none.
  void add(uint32_t limit) {
    sum_ += limit;
    unlimited_ = unlimited_ || limit == 0;
  }
  std::optional<uint64_t> value() const { return unlimited_ || sum_ == 0 ? std::nullopt : std::optional(sum_); }

 private:
  uint64_t sum_ = 0;
  bool unlimited_ = false;
};

}  // namespace leasewatch
