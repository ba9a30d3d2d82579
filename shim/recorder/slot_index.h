#pragma once

#include "shim/recorder/system.h"

namespace leasewatch::shim {

// Finds a record's slot by a 64-bit hash of what it stands for. Slot 0 means "none".
template <size_t N>
class SlotIndex {
  static_assert(N <= UINT16_MAX);

 public:
  uint32_t find(uint64_t key) const {
    uint32_t slot = first_[key % N];
    while (slot != 0 && keys_[slot] != key) slot = next_[slot];
    return slot;
  }

  void insert(uint64_t key, uint32_t slot) {
    keys_[slot] = key;
    next_[slot] = first_[key % N];
    first_[key % N] = static_cast<uint16_t>(slot);
  }

  void erase(uint32_t slot) {
    uint16_t* link = &first_[keys_[slot] % N];
    while (*link != 0 && *link != slot) link = &next_[*link];
    if (*link != 0) *link = next_[slot];
  }

 private:
  ZeroedArray<uint64_t, N> keys_;
  ZeroedArray<uint16_t, N> first_;
  ZeroedArray<uint16_t, N> next_;
};

// The slots of one of the table's arrays that have been given back.
template <size_t N>
class FreeSlots {
 public:
  bool empty() const { return count_ == 0; }
  void add(uint32_t slot) { slots_[count_++] = static_cast<uint16_t>(slot); }
  uint32_t take() { return slots_[--count_]; }

 private:
  uint32_t count_ = 0;
  ZeroedArray<uint16_t, N> slots_;
};

}  // namespace leasewatch::shim
