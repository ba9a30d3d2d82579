#pragma once

#include <functional>
#include <vector>

#include "agent/util/duration.h"
#include "agent/util/fd.h"

namespace leasewatch {

// Work on untrusted input, done in a forked process: if it crashes, never ends or takes all the memory that it may,
// the agent goes on.
class ConfinedJob {
 public:
  static constexpr size_t kMostMemory = size_t{768} << 20;
  static constexpr size_t kMostOutput = size_t{32} << 20;
  static constexpr Millis kMostCpuMs = 30'000;

  // `work` is given a descriptor to write to. Of the agent's own it has only `inputs`, and no capability.
  ConfinedJob(std::vector<int> inputs, const std::function<void(int output)>& work);
  ConfinedJob(const ConfinedJob&) = delete;
  ConfinedJob& operator=(const ConfinedJob&) = delete;
  ~ConfinedJob();

  // Once it has ended, however that was, what it wrote. Nothing if it is still at work after `wait_ms`.
  std::optional<std::string> output(Millis wait_ms) const;

 private:
  Fd output_;
  Fd pidfd_;
};

}  // namespace leasewatch
