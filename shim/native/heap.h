#pragma once

// new and delete, without the C++ runtime.

#include <cstdlib>
#include <new>
#include <type_traits>

namespace leasewatch::native {

// Null when memory runs out. End it with std::free().
template <class T>
T* create() {
  static_assert(std::is_trivially_destructible_v<T>);
  void* memory = std::malloc(sizeof(T));
  return memory != nullptr ? new (memory) T : nullptr;
}

}  // namespace leasewatch::native
