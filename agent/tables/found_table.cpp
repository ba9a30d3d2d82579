#include "agent/tables/found_table.h"

#include <sys/stat.h>

#include "shim/table/notice.h"

namespace leasewatch {

std::string refusal(int error) {
  if (error == table::kNoticeCheckpoint)
    return "it was started with -XX:CRaCCheckpointTo, and the shim stays out so that the checkpoint can succeed";
  return std::string("the shim could not create its table: ") + std::strerror(error);
}

ino_t inode_of(const FoundTable& table) {
  struct stat file{};
  return fstat(table.file.get(), &file) == 0 ? file.st_ino : 0;
}

}  // namespace leasewatch
