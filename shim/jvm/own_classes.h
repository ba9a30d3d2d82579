#pragma once

#include <algorithm>

#include "shim/jvm/jni_util.h"

namespace leasewatch::jvm {

// The name in the JVM of a class of the bridge, such as "pool$Recorder". The build moves them all into java.lang.
class OwnClass {
 public:
  explicit OwnClass(std::string_view name) {
    constexpr std::string_view kPrefix = "java/lang/leasewatch$";
    const size_t length = std::min(name.size(), name_.size() - kPrefix.size() - 1);
    std::copy_n(name.begin(), length, std::copy(kPrefix.begin(), kPrefix.end(), name_.begin()));
  }
  operator const char*() const { return name_.data(); }

 private:
  std::array<char, 96> name_{};
};

bool bind_natives(JNIEnv* jni, std::string_view own_class, std::span<const JNINativeMethod> methods);

inline bool bind_natives(JNIEnv* jni, std::string_view own_class, std::initializer_list<JNINativeMethod> methods) {
  return bind_natives(jni, own_class, std::span(methods.begin(), methods.size()));
}

}  // namespace leasewatch::jvm
