#pragma once

#include "agent/cli/shared_options.h"
#include "agent/commands/commands.h"

namespace leasewatch {

inline void add_source_options(CLI::App& app, SourceOptions& source) {
  add_scope_options(app, source.scope);
  add_access_options(app, source.agent, "The agent to ask, without --pid or --cgroup");
  for (const char* direct : {"--pid", "--cgroup"}) app.get_option("--agent")->excludes(direct);
  add_diagnosis_options(app, source.monitor)->each([&source](const std::string&) { source.own_threshold = true; });
}

inline void add_report(CommandLine& line) {
  const auto command = line.add<ReportOptions>("report", "Print the diagnosis now, or a saved one", report_command);
  CLI::App& report = command.parser;
  ReportOptions& options = command.options;
  add_source_options(report, options.source);
  report.add_flag("--json", options.json, "Print JSON");
  report.add_flag("-v,--verbose", options.verbose, "Print whole stacks and every route");
  CLI::Option* list = report.add_flag("--list", options.list, "List the saved incidents");
  CLI::Option* show =
      report.add_option("--show", options.show, "Print a saved incident: its name, \"latest\", or a file")
          ->type_name("NAME")
          ->excludes(list);
  // Saved incidents are files on this machine, diagnosed when they were saved.
  for (const char* live : {"--agent", "--pid", "--cgroup", "--abandoned-after", "--exempt", "--skip-package"})
    report.get_option(live)->excludes(list, show);
  report.add_option("--state-dir", options.state_directory, "Where incidents are saved")
      ->type_name("DIR")
      ->capture_default_str();
}

inline void add_top(CommandLine& line) {
  const auto top = line.add<SourceOptions>("top", "Show the diagnosis live in a terminal", top_command);
  add_source_options(top.parser, top.options);
}

}  // namespace leasewatch
