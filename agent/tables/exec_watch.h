#pragma once

#include <sys/types.h>

#include "agent/tables/found_table.h"
#include "shim/table/vocabulary.h"

namespace leasewatch {

// Notices that a process has left its table by running another program, which keeps its id. So too a child that was
// found with its parent's descriptor, just before it ran a program of its own.
class ExecWatch {
 public:
  ExecWatch(const FoundTable& table, Millis now);

  // `table_ms` is the time of the table's last tick. While that moves, this looks ever more seldom.
  bool has_left(Millis table_ms, Millis now);

 private:
  int pid_;
  ino_t inode_;
  Millis table_ms_ = -1;
  Millis found_ms_;
  Millis next_routine_look_ms_;
  Millis next_look_ms_ = 0;  // if the table stands still
};

}  // namespace leasewatch
