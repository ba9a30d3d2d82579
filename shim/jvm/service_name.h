#pragma once

#include "shim/recorder/system.h"

namespace leasewatch::jvm {

// The jar's name or the main class, from the properties sun.java.command and java.class.path. Arguments may hold
// secrets, and none is ever part of the result.
inline std::string_view service_name(std::string_view command, std::string_view class_path) {
  // Only the class path tells where a jar's path ends when it has spaces.
  const bool jar = !class_path.empty() && command.starts_with(class_path) &&
                   (command.size() == class_path.size() || command[class_path.size()] == ' ');
  std::string_view name = shim::at_most(command, jar ? class_path.size() : command.find(' '));
  name.remove_prefix(name.rfind('/') + 1);
  if (name.ends_with(".jar") || name.ends_with(".war")) name.remove_suffix(4);
  return name;
}

}  // namespace leasewatch::jvm
