#pragma once

#include "agent/cli/command_line.h"
#include "agent/commands/usage.h"
#include "agent/util/error.h"
#include "agent/util/fd.h"

namespace leasewatch {

inline OptionUsage usage_of(const CLI::Option& option) {
  OptionUsage usage{.help = option.get_description(), .usual = option.get_default_str()};
  for (const std::string& name : option.get_snames()) usage.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) usage.flags.push_back("--" + name);
  if (option.get_expected_min() == 0) return usage;
  // With choices, the type reads "TEXT:{all,budget}".
  const std::string type = option.get_type_name();
  usage.value = usage.flags.empty() ? option.get_name() : type.substr(0, type.find(':'));
  if (const size_t brace = type.find('{'); brace != std::string::npos) {
    std::istringstream choices(type.substr(brace + 1, type.find('}') - brace - 1));
    for (std::string choice; std::getline(choices, choice, ',');) usage.choices.push_back(choice);
  }
  return usage;
}

inline int generate_command(const CLI::App& app, const std::string& format) {
  std::vector<CommandUsage> commands;
  for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; })) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) commands.back().options.push_back(usage_of(*option));
  }
  if (!write_all(STDOUT_FILENO, render_usage(commands, format))) throw system_error("cannot write");
  return 0;
}

inline void add_generate(CommandLine& line) {
  const auto generate =
      line.add<std::string>("generate", "Print a shell's completions, or the man page's list of commands",
                            [&line](const std::string& format) { return generate_command(line.app, format); });
  generate.parser.add_option("FORMAT", generate.options, "What to print")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish", "man"}));
}

}  // namespace leasewatch
