#pragma once

#include "agent/cli/shared_options.h"
#include "agent/commands/agent.h"

namespace leasewatch {

inline void add_agent(CommandLine& line) {
  const auto command =
      line.add<AgentOptions>("agent", "Watch every process that has the shim, and serve metrics", agent_command);
  CLI::App& agent = command.parser;
  AgentOptions& options = command.options;
  add_web_options(agent, options.web);
  add_scope_options(agent, options.scope);
  agent.add_option("--state-dir", options.state_directory, "Save a report here whenever trouble starts")
      ->type_name("DIR");
  agent
      .add_option("--max-routes", options.monitor.max_routes,
                  "Routes with metrics of their own; the rest fold into \"other\"")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->capture_default_str();
  add_diagnosis_options(agent, options.monitor);
}

}  // namespace leasewatch
