#pragma once

// All that `run` does with its last report.

#include "agent/gate/judgement.h"
#include "agent/gate/output_file.h"

namespace leasewatch {

struct GateOptions {
  GateRules rules;
  std::optional<std::string> baseline_path;
  std::string report_path;
  std::string junit_path;
  std::string sarif_path;
};

class Gate {
 public:
  // Reads the baseline and opens the outputs. Throws Error, so make it before the command starts.
  explicit Gate(GateOptions options);

  // Prints the report, writes the files, and returns the status for `run`.
  int conclude(Report report, int command_status);

 private:
  GateRules rules_;
  std::vector<Finding> baseline_;
  std::optional<OutputFile> json_;
  std::optional<OutputFile> junit_;
  std::optional<OutputFile> sarif_;
};

}  // namespace leasewatch
