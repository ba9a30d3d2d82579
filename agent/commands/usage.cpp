#include "agent/commands/usage.h"

#include <fmt/format.h>

namespace leasewatch {
namespace {

using Commands = std::vector<CommandUsage>;

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

// One word in all three shells.
std::string word(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return result + '\'';
}

struct Completers {
  std::string_view choices, file, directory, process;
};

std::string completer(const OptionUsage& option, const Completers& shell) {
  if (!option.choices.empty()) return fmt::format(fmt::runtime(shell.choices), fmt::join(option.choices, " "));
  if (option.value == "FILE") return std::string(shell.file);
  if (option.value == "DIR" || option.value == "PATH") return std::string(shell.directory);
  return std::string(option.value == "PID" ? shell.process : "");
}

std::string bash(const Commands& commands) {
  constexpr Completers kBash{"_leasewatch_words {}", "_filedir", "_filedir -d", "_leasewatch_pids"};
  std::string names;
  std::string cases;
  for (const CommandUsage& command : commands) {
    names += command.name + ' ';
    std::string flags;
    std::string otherwise = command.name == "run" ? "_leasewatch_words --" : "";
    for (const OptionUsage& option : command.options) {
      if (option.flags.empty()) otherwise = completer(option, kBash);
      for (const std::string& flag : option.flags) {
        flags += ' ' + flag;
        if (!option.value.empty())
          cases += fmt::format("    {}:{}:*) {} ;;\n", command.name, flag, completer(option, kBash));
      }
    }
    cases += fmt::format("    {0}:*:-*) _leasewatch_words{1} ;;\n    {0}:*) {2} ;;\n", command.name, flags, otherwise);
  }
  return fmt::format(R"script(_leasewatch_words() {{ mapfile -t COMPREPLY < <(compgen -W "$*" -- "$cur"); }}
_leasewatch_pids() {{ _leasewatch_words "$(cd /proc && echo [0-9]*)"; }}
_leasewatch() {{
  local cur prev words cword index
  _init_completion || return
  for ((index = 2; index < cword; index++)); do
    if [[ ${{words[index]}} == -- ]]; then _command_offset $((index + 1)); return; fi
  done
  if ((cword == 1)); then _leasewatch_words {}--help --version; return; fi
  case ${{words[1]}}:$prev:$cur in
{}  esac
}}
complete -F _leasewatch leasewatch
)script",
                     names, cases);
}

std::string zsh(const Commands& commands) {
  constexpr Completers kZsh{"({})", "_files", "_files -/", "_pids"};
  std::string names;
  std::string cases;
  for (const CommandUsage& command : commands) {
    names += ' ' + word(command.name + ':' + command.help);
    cases += fmt::format("  {}) _arguments -S", command.name);
    for (const OptionUsage& option : command.options) {
      const std::string value =
          option.value.empty() ? "" : fmt::format(":{}:{}", option.value, completer(option, kZsh));
      if (option.flags.empty()) cases += " \\\n    " + word(value);
      for (const std::string& flag : option.flags)
        cases += " \\\n    " + word(fmt::format("*{}[{}]{}", flag, escaped(option.help, "[]:"), value));
    }
    cases += command.name == "run" ? " '*::command:_normal' ;;\n" : " ;;\n";
  }
  return fmt::format(R"(#compdef leasewatch
local -a names=({} )
if ((CURRENT == 2)); then _describe command names; return; fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish(const Commands& commands) {
  constexpr Completers kFish{"-a '{}'", "-F", "-a '(__fish_complete_directories)'", "-a '(__fish_complete_pids)'"};
  std::string text = "complete -c leasewatch -n 'not contains -- -- (commandline -opc)' -f\n";
  for (const CommandUsage& command : commands) {
    text +=
        fmt::format("complete -c leasewatch -n __fish_use_subcommand -a {} -d {}\n", command.name, word(command.help));
    for (const OptionUsage& option : command.options) {
      text += fmt::format("complete -c leasewatch -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& flag : option.flags)
        text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
      if (!option.flags.empty()) text += " -d " + word(option.help);
      if (!option.flags.empty() && !option.value.empty()) text += option.value == "FILE" ? " -r" : " -x";
      text += fmt::format(" {}\n", completer(option, kFish));
    }
  }
  return text;
}

std::string man(const Commands& commands) {
  std::string text;
  for (const CommandUsage& command : commands) {
    text += fmt::format(".SS {}\n{}.\n", command.name, command.help);
    for (const OptionUsage& option : command.options) {
      if (!option.flags.empty() && option.flags.back() == "--help") continue;
      text += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}{}.\n", fmt::join(option.flags, ", "),
                          option.flags.empty() ? "" : " ",
                          option.choices.empty() ? option.value : fmt::to_string(fmt::join(option.choices, "|")),
                          option.help, option.usual.empty() ? "" : fmt::format(" (default {})", option.usual));
    }
  }
  return escaped(text, "-");
}

}  // namespace

std::string render_usage(const Commands& commands, std::string_view format) {
  if (format == "bash") return bash(commands);
  if (format == "zsh") return zsh(commands);
  return format == "fish" ? fish(commands) : man(commands);
}

}  // namespace leasewatch
