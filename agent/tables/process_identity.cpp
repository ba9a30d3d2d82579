#include "agent/tables/process_identity.h"

#include <filesystem>

#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kLongestName = 128;

// The file's name and not the process's title, which can hold its arguments.
std::string program_of(int pid) {
  constexpr std::string_view kReplaced = " (deleted)";
  std::error_code error;
  std::string name = std::filesystem::read_symlink(proc_path(pid, "exe"), error).filename();
  if (name.ends_with(kReplaced)) name.resize(name.size() - kReplaced.size());
  return name;
}

}  // namespace

bool is_preloaded(const std::string& environment) {
  return variable_in(environment, "LD_PRELOAD").find("libleasewatch") != std::string::npos;
}

bool is_disabled(const std::string& environment) {
  const std::string disable = variable_in(environment, "LEASEWATCH_DISABLE");
  return !disable.empty() && disable != "0";
}

bool maps_shim(const std::string& maps) { return maps.find("/libleasewatch") != std::string::npos; }

std::string service_name_of(int pid) {
  const std::string environment = read_proc(pid, "environ");
  for (const std::string& name : {variable_in(environment, "LEASEWATCH_SERVICE"),
                                  variable_in(environment, "OTEL_SERVICE_NAME"), program_of(pid)}) {
    if (!name.empty()) return printable(name.substr(0, kLongestName));
  }
  return {};
}

}  // namespace leasewatch
