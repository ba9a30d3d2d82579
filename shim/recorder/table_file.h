#pragma once

#include "shim/recorder/table_view.h"

namespace leasewatch::shim {

struct TableFile {
  TableView* table = nullptr;  // null if the system refused, and errno then says why
  int fd = -1;
  uint64_t inode = 0;
};

// `memory` is where its view is to be.
TableFile create_table_file(void* memory);

// The service may have closed the descriptor, and be using its number for something else.
bool is_still_open(const TableFile& file);

// Shows agents why they will find no table among the descriptors. See shim/table/notice.h.
class Notice {
 public:
  // An errno, or 0 to show none.
  void show(int error);

 private:
  int shown_ = 0;
  int timer_ = 0;
};

// Under `leasewatch run`, sends it the table, so that it outlives even the shortest process. Never waits.
// False if it is worth trying again, because no descriptor was free or `run` was busy.
bool hand_off(const TableFile& file);
// The same, to say why there is no table.
void hand_off_error(int error);

bool under_run();

}  // namespace leasewatch::shim
