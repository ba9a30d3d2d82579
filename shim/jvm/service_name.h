#pragma once

#include "shim/recorder/system.h"

namespace leasewatch::jvm {

// "shop-1.0.0-SNAPSHOT" is "shop", so that labels outlast a release. "worker-2" is a name.
inline std::string_view without_version(std::string_view name) {
  for (size_t dash = name.find_first_of("-_", 1); dash != std::string_view::npos;
       dash = name.find_first_of("-_", dash + 1)) {
    std::string_view rest = name;
    rest.remove_prefix(dash + 1);
    if (rest.starts_with('v')) rest.remove_prefix(1);
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    rest.remove_prefix(digits);
    if (digits != 0 && (rest.starts_with('.') || rest.starts_with("-SNAPSHOT"))) return shim::at_most(name, dash);
  }
  return name;
}

// The jar's name or the main class, from the properties sun.java.command and java.class.path. Arguments may hold
// secrets, and none is ever part of the result.
inline std::string_view service_name(std::string_view command, std::string_view class_path) {
  // Only the class path tells where a jar's path ends when it has spaces.
  const bool jar = !class_path.empty() && command.starts_with(class_path) &&
                   (command.size() == class_path.size() || command[class_path.size()] == ' ');
  std::string_view name = shim::at_most(command, jar ? class_path.size() : command.find(' '));
  name.remove_prefix(name.rfind('/') + 1);
  const bool archive = name.ends_with(".jar") || name.ends_with(".war");
  return archive ? without_version(shim::at_most(name, name.size() - 4)) : name;
}

}  // namespace leasewatch::jvm
