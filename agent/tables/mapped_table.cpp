#include "agent/tables/mapped_table.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/util/error.h"

namespace leasewatch {

void Unmap::operator()(const table::Table* table) const { munmap(const_cast<table::Table*>(table), sizeof *table); }

MappedTable map_table(int fd) {
  // A file that can shrink, or that needs huge pages, could end the agent with SIGBUS.
  const int seals = fcntl(fd, F_GET_SEALS);
  struct statfs filesystem{};
  struct stat status{};
  if (seals < 0 || fstatfs(fd, &filesystem) != 0 || filesystem.f_type != TMPFS_MAGIC || fstat(fd, &status) != 0) {
    throw Error("its table is not a memfd");
  }

  struct {
    uint64_t magic;
    uint32_t version;
  } start{};
  if (pread(fd, &start, sizeof start, 0) != sizeof start || start.magic == 0) return nullptr;
  if (start.magic != table::kMagic) throw Error("its table is corrupt");
  if (start.version < table::kVersion) throw Error("it has an older shim; restart it to get the new shim");
  if (start.version != table::kVersion) {
    throw Error(fmt::format("its shim writes table version {}, and this leasewatch reads version {}", start.version,
                            table::kVersion));
  }
  if ((seals & F_SEAL_SHRINK) == 0) throw Error("its table is not sealed");
  if (status.st_size != sizeof(table::Table)) throw Error("its table has the wrong size");

  void* memory = mmap(nullptr, sizeof(table::Table), PROT_READ, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) throw system_error("its table cannot be mapped");
  return MappedTable(static_cast<const table::Table*>(memory));
}

}  // namespace leasewatch
