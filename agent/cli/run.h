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

inline void add_run(CommandLine& line, std::vector<std::string> words) {
  const auto command = line.add<RunOptions>("run", "Run a command with the shim, and report when it ends", run_command);
  CLI::App& run = command.parser;
  RunOptions& options = command.options;
  options.command = std::move(words);
  const auto add_kinds = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const std::optional<Kind> kind = kind_named(name);
      if (!kind)
        throw Error(fmt::format("--fail-on: \"{}\" is not one of {}", printable(name),
                                listed({kKindNames.begin(), kKindNames.end()}, ", ")),
                    kExitUsage);
      options.fail_on.push_back(*kind);
    }
  };
  run.add_option("--report", options.report_path, "Also write the report here, as JSON")->type_name("FILE");
  run.add_option_function<std::vector<std::string>>("--fail-on", add_kinds,
                                                    "Exit with 3 on these findings, and with 4 if no lease is seen")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("KINDS");
  run.add_option("--stacks", options.stacks, "Capture every stack, or as many as 0.5% of a core allows")
      ->check(CLI::IsMember({"all", "budget"}))
      ->capture_default_str();
  add_diagnosis_options(run, options.monitor);
  add_web_options(run, options.web);
  run.get_option("--web.config.file")->needs("--web.listen-address");
  run.footer("The command follows the options: leasewatch run [OPTIONS] -- CMD...");
}

}  // namespace leasewatch
