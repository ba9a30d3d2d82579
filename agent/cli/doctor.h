#pragma once

#include "agent/cli/shared_options.h"
#include "agent/commands/doctor.h"

namespace leasewatch {

inline void add_doctor(CommandLine& line) {
  const auto command =
      line.add<DoctorOptions>("doctor", "Say what works here, what does not, and the fix", doctor_command);
  CLI::App& doctor = command.parser;
  DoctorOptions& options = command.options;
  doctor.add_option("PID", options.pid, "Also check this process")->type_name("");
  add_access_options(doctor, options.agent, "The agent to check");
  add_container_logs_option(doctor, options.container_logs);
}

}  // namespace leasewatch
