#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace leasewatch {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Something that the user must be told, in one line that names the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int exit_code = kExitFailure)
      : std::runtime_error(message), exit_code_(exit_code) {}

  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

inline Error system_error(const std::string& what, int exit_code = kExitFailure, int number = errno) {
  return Error(what + ": " + std::strerror(number), exit_code);
}

}  // namespace leasewatch
