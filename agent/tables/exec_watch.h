#pragma once

#include <sys/types.h>

#include "agent/tables/found_table.h"
#include "shim/table/vocabulary.h"

namespace leasewatch {

// Notices that a process has left its table by running another program, which keeps its id.
class ExecWatch {
 public:
  explicit ExecWatch(const FoundTable& table);

  // `table_ms` is the time of the table's last tick. While that moves, this costs nothing.
  bool has_left(Millis table_ms, Millis now);

 private:
  int pid_;
  ino_t inode_ = 0;
  Millis table_ms_ = -1;
  Millis next_look_ms_ = 0;
};

}  // namespace leasewatch
