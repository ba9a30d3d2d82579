#pragma once

// The commands that act on a running JVM.

#include "agent/cli/shared_options.h"
#include "agent/commands/attach.h"
#include "agent/commands/reclaim.h"

namespace leasewatch {

inline void add_attach(CommandLine& line) {
  const auto command = line.add<AttachOptions>("attach", "Load the shim into a running JVM", attach_command);
  CLI::App& attach = command.parser;
  AttachOptions& options = command.options;
  attach.add_option("PID", options.pid, "The JVM's process id")->required()->type_name("");
  CLI::Option* no_heap_scan = attach.add_flag_callback(
      "--no-heap-scan", [&options] { options.heap_scan = false; },
      "Do not pause the JVM to find the pools and leases that it has already");
  attach.add_flag("--once", options.once, "Take one look and edit no class, so that the JVM keeps its compiled code")
      ->excludes(no_heap_scan);
  add_diagnosis_options(attach, options.monitor);
}

inline void add_proof(CommandLine& line, const char* name, const char* help, int (*run)(const ProofOptions&)) {
  const auto command = line.add<ProofOptions>(name, help, run);
  command.parser.add_option("PID", command.options.pid, "The JVM's process id")->required()->type_name("");
  add_diagnosis_options(command.parser, command.options.monitor);
}

inline void add_jvm_commands(CommandLine& line) {
  add_attach(line);
  add_proof(line, "prove", "Have a JVM collect once, to prove its leaks", prove_command);
  add_proof(line, "reclaim", "Prove a JVM's leaks, and give the lost slots back to their pools", reclaim_command);
}

}  // namespace leasewatch
