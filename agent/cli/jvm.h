#pragma once

// The commands that act on a running JVM.

#include "agent/cli/shared_options.h"
#include "agent/commands/attach.h"

namespace leasewatch {

inline void add_attach(CommandLine& line) {
  const auto command = line.add<AttachOptions>("attach", "Load the shim into a running JVM", attach_command);
  CLI::App& attach = command.parser;
  AttachOptions& options = command.options;
  attach.add_option("PID", options.pid, "The JVM's process id")->required()->type_name("");
  attach.add_flag_callback(
      "--no-heap-scan", [&options] { options.heap_scan = false; },
      "Do not pause the JVM to find the pools and leases that it has already");
  add_diagnosis_options(attach, options.monitor);
}

inline void add_jvm_commands(CommandLine& line) { add_attach(line); }

}  // namespace leasewatch
