#pragma once

// The heap, without the C++ runtime.

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace leasewatch::native {

// Null when memory runs out.
template <class T>
T* create() {
  void* memory = std::malloc(sizeof(T));
  return memory != nullptr ? new (memory) T : nullptr;
}

template <class T>
void destroy(T* object) {
  if (object != nullptr) object->~T();
  std::free(object);
}

// A copy of a C string, or null. Also null when memory runs out.
class OwnedText {
 public:
  OwnedText() = default;
  explicit OwnedText(const char* text) {
    if (text != nullptr) text_ = *text != '\0' ? strdup(text) : kEmpty;
  }
  OwnedText(const OwnedText& other) : OwnedText(other.text_) {}
  OwnedText& operator=(OwnedText other) {
    std::swap(text_, other.text_);
    return *this;
  }
  ~OwnedText() {
    if (text_ != nullptr && *text_ != '\0') std::free(const_cast<char*>(text_));
  }

  const char* get() const { return text_; }

 private:
  static constexpr const char* kEmpty = "";

  const char* text_ = nullptr;
};

}  // namespace leasewatch::native
