#pragma once

// The little that the shim needs of the system. It links libc alone, so the standard library's versions are out.

#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string_view>

#include "shim/table/vocabulary.h"

namespace leasewatch::shim {

// The coarse clock costs a few nanoseconds and, unlike the fine one, is never a system call. It moves every 1 to 10 ms.
inline Millis now_ms() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + static_cast<uint32_t>(now.tv_nsec) / 1'000'000;
}

inline int64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline uint32_t clamp_ms(Millis span) {
  if (span < 0) return 0;
  return span < INT32_MAX ? static_cast<uint32_t>(span) : INT32_MAX;
}

// substr() can throw, and so would need the C++ runtime.
inline std::string_view at_most(std::string_view text, size_t length) {
  if (length < text.size()) text.remove_suffix(text.size() - length);
  return text;
}

inline std::string_view environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

inline bool disabled() {
  const std::string_view value = environment("LEASEWATCH_DISABLE");
  return !value.empty() && value != "0";
}

class Mutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0; }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

// The service must find errno as it left it.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// An array in memory that is already zero. Constructing it writes nothing, so unused pages stay free.
template <class T, size_t N>
class ZeroedArray {
 public:
  ZeroedArray() {}  // NOLINT(modernize-use-equals-default): `= default` would zero it
  T& operator[](size_t index) { return items_[index]; }
  const T& operator[](size_t index) const { return items_[index]; }

 private:
  union {
    std::array<T, N> items_;
  };
};

}  // namespace leasewatch::shim
