#pragma once

#include <fmt/core.h>

#include <array>
#include <functional>

#include "agent/commands/doctor.h"
#include "agent/util/error.h"
#include "agent/util/fd.h"

namespace leasewatch::doctor {

// What fails leaves leases unseen. What is off leaves only part of the picture.
enum Verdict : uint8_t { kOk, kOff, kFails };

class Checkup {
 public:
  void say(Verdict verdict, std::string_view topic, std::string_view text) {
    constexpr std::array kWords{"ok", "off", "FAIL"};
    write_all(STDOUT_FILENO, fmt::format("{:<5} {:<10} {}\n", kWords[verdict], topic, text));
    failed_ = failed_ || verdict == kFails;
  }

  // Says what the probe returns, or what it throws.
  bool probe(Verdict on_error, std::string_view topic, const std::function<std::string()>& run) {
    try {
      say(kOk, topic, run());
      return true;
    } catch (const Error& error) {
      if (error.exit_code() == kExitUsage) throw;
      say(on_error, topic, error.what());
      return false;
    }
  }

  bool failed() const { return failed_; }

 private:
  bool failed_ = false;
};

void check_machine(Checkup& checkup, const DoctorOptions& options);
void check_process(Checkup& checkup, int pid, const std::string& container_logs);

}  // namespace leasewatch::doctor
