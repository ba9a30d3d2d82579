#pragma once

// CLI11 takes long to compile, so this folder is all headers, and only main.cpp includes them.

#include <CLI/CLI.hpp>
#include <optional>

namespace leasewatch {

class CommandLine {
 public:
  CLI::App app{"Names the line that empties a connection pool.", "leasewatch"};

  template <class Options>
  struct Command {
    CLI::App& parser;
    Options& options;
  };

  // Bind the command's flags to the options that this returns. `run` gets them if the user chooses the command.
  template <class Options>
  Command<Options> add(const std::string& name, const std::string& help, auto run) {
    const auto options = std::make_shared<Options>();
    actions_[name] = [options, run] { return run(std::move(*options)); };
    return {*app.add_subcommand(name, help), *options};
  }

  // After parsing. The exit status, or nothing if no command was named.
  std::optional<int> run_chosen() const {
    const auto chosen = app.get_subcommands();
    if (chosen.empty()) return std::nullopt;
    return actions_.at(chosen.front()->get_name())();
  }

 private:
  std::map<std::string, std::function<int()>> actions_;
};

}  // namespace leasewatch
