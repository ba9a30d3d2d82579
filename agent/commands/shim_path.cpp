#include "agent/commands/shim_path.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "agent/util/error.h"

namespace leasewatch {

std::string shim_path() {
  std::error_code error;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  std::string path = program.parent_path().parent_path() / "lib" / "libleasewatch.so";
  if (faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) throw system_error("cannot read the shim at " + path);
  return path;
}

}  // namespace leasewatch
