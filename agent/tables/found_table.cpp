#include "agent/tables/found_table.h"

#include <sys/stat.h>

namespace leasewatch {

std::string refusal(int error) { return std::string("the shim could not create its table: ") + std::strerror(error); }

ino_t inode_of(const FoundTable& table) {
  struct stat file{};
  return fstat(table.file.get(), &file) == 0 ? file.st_ino : 0;
}

}  // namespace leasewatch
