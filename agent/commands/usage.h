#pragma once

// Shell completions and the man page's list of commands, made from the parser's own options so that they cannot drift.

#include <string>
#include <vector>

namespace leasewatch {

struct OptionUsage {
  std::vector<std::string> flags;  // with their dashes; none for a positional argument
  std::string value;               // such as FILE; empty if it takes none
  std::vector<std::string> choices;
  std::string help;
  std::string usual;  // the default
};

struct CommandUsage {
  std::string name;
  std::string help;
  std::vector<OptionUsage> options;
};

// `format` is bash, zsh, fish or man.
std::string render_usage(const std::vector<CommandUsage>& commands, std::string_view format);

}  // namespace leasewatch
