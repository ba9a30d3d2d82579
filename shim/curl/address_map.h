#pragma once

#include <array>
#include <cstdint>

#include "shim/native/heap.h"
#include "shim/table/cell.h"

namespace leasewatch::curl {

// From an address to a value, with no lock, so that no thread waits and a fork breaks nothing. An entry is never
// freed: erasing leaves it to the next address of its bucket. Two threads must not change the same address at once.
template <class Value>
class AddressMap {
 public:
  Value* find(const void* address) const {
    Entry* entry = address != nullptr ? entry_of(address) : nullptr;
    return entry != nullptr ? &entry->value : nullptr;
  }

  // The value is as the entry's last user left it. Null when memory runs out.
  Value* insert(const void* address) {
    if (Value* known = find(address)) return known;
    table::Cell<Entry*>& bucket = buckets_[bucket_of(address)];
    Entry* first = bucket.acquire();
    for (Entry* entry = first; entry != nullptr; entry = entry->next) {
      if (const void* none = nullptr; entry->address.replace(none, address)) return &entry->value;
    }
    auto* entry = native::create<Entry>();
    if (entry == nullptr) return nullptr;
    entry->address.set(address);
    do {
      entry->next = first;
    } while (!bucket.replace(first, entry));
    return &entry->value;
  }

  void erase(const void* address) {
    if (Entry* entry = entry_of(address)) entry->address.publish(nullptr);
  }

 private:
  static constexpr int kBucketBits = 12;

  struct Entry {
    table::Cell<const void*> address;
    Entry* next = nullptr;
    Value value{};
  };

  static size_t bucket_of(const void* address) {
    return reinterpret_cast<uintptr_t>(address) * 0x9e37'79b9'7f4a'7c15 >> (64 - kBucketBits);
  }

  Entry* entry_of(const void* address) const {
    Entry* entry = buckets_[bucket_of(address)].acquire();
    while (entry != nullptr && entry->address.acquire() != address) entry = entry->next;
    return entry;
  }

  std::array<table::Cell<Entry*>, size_t{1} << kBucketBits> buckets_;
};

}  // namespace leasewatch::curl
