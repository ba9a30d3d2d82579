#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>
#include <optional>

#include "agent/util/fd.h"

namespace leasewatch {

// Turns signals into something to read, for the rest of the program's life.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    sigset_t taken;
    sigemptyset(&taken);
    for (const int number : numbers) sigaddset(&taken, number);
    sigprocmask(SIG_BLOCK, &taken, &previous_mask_);
    source_ = Fd(signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC));
  }

  int fd() const { return source_.get(); }
  const sigset_t& previous_mask() const { return previous_mask_; }

  std::optional<signalfd_siginfo> next() const {
    signalfd_siginfo info{};
    return read(source_.get(), &info, sizeof info) == sizeof info ? std::optional(info) : std::nullopt;
  }

 private:
  sigset_t previous_mask_{};
  Fd source_;
};

}  // namespace leasewatch
