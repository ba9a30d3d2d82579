#pragma once

#include "agent/cli/shared_options.h"
#include "agent/commands/run.h"

namespace leasewatch {

// The words after "--" are the command's own, and CLI11 would read some of them as lists or options.
inline std::vector<std::string> take_command(int& argc, char** argv) {
  char** end = argv + argc;
  char** dashes = std::find(argv, end, std::string_view("--"));
  if (dashes == end || std::string_view(argv[1]) != "run") return {};
  argc = static_cast<int>(dashes - argv);
  return {dashes + 1, end};
}

inline void add_to_rules(const std::string& name, GateRules& rules) {
  if (name == "unseen") {
    rules.unseen = true;
  } else if (const std::optional<Kind> kind = kind_named(name)) {
    rules.kinds.push_back(*kind);
  } else {
    throw Error(fmt::format("--fail-on: \"{}\" is not one of {}, unseen", printable(name),
                            listed({kKindNames.begin(), kKindNames.end()}, ", ")),
                kExitUsage);
  }
}

inline void add_gate_options(CLI::App& run, GateOptions& gate) {
  const auto add_rules = [&gate](const std::vector<std::string>& names) {
    for (const std::string& name : names) add_to_rules(name, gate.rules);
  };
  run.add_option_function<std::vector<std::string>>(
         "--fail-on", add_rules, "Exit with 3 on these findings, and with 4 if the leases could not be checked")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("KINDS");
  run.add_option_function<std::string>(
         "--baseline", [&gate](const std::string& path) { gate.baseline_path = path; },
         "An earlier --report, whose findings are known and fail nothing")
      ->type_name("FILE");
  run.add_option("--report", gate.report_path, "Also write the report here, as JSON")->type_name("FILE");
  run.add_option("--junit", gate.junit_path, "Also write the findings here, as JUnit XML")->type_name("FILE");
  run.add_option("--sarif", gate.sarif_path, "Also write the findings here, as SARIF 2.1.0")->type_name("FILE");
}

inline void add_run(CommandLine& line, std::vector<std::string> words) {
  const auto command = line.add<RunOptions>("run", "Run a command with the shim, and report when it ends", run_command);
  CLI::App& run = command.parser;
  RunOptions& options = command.options;
  options.command = std::move(words);
  add_gate_options(run, options.gate);
  run.add_option("--stacks", options.stacks, "Capture every stack, or as many as 2% of a core allows")
      ->check(CLI::IsMember({"all", "budget"}))
      ->capture_default_str();
  add_diagnosis_options(run, options.monitor);
  add_web_options(run, options.web);
  run.get_option("--web.config.file")->needs("--web.listen-address");
  run.footer("The command follows the options: leasewatch run [OPTIONS] -- CMD...");
}

}  // namespace leasewatch
