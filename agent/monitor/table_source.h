#pragma once

#include "agent/monitor/options.h"
#include "agent/symbols/symbolizer.h"
#include "agent/tables/found_table.h"
#include "agent/tables/mapped_table.h"
#include "agent/tables/table_reader.h"

namespace leasewatch {

// One process's table, as a source of snapshots whose frames have names.
class TableSource : NativeNames {
 public:
  // Null if the shim has not finished creating the table. Throws Error, with the reason why it cannot be read.
  // `found.pidfd` must outlive the source; `found.file` need not.
  static std::unique_ptr<TableSource> open(const FoundTable& found, const MonitorOptions& options);

  TableSource(MappedTable table, const FoundTable& found, const MonitorOptions& options);

  // Nothing while native frames are still being named. `all_histories` is for a report's timelines.
  std::optional<Process> read_with_names(bool all_histories);

 private:
  const std::vector<Location>* find(const RawFrame& frame) override;
  bool await() override;

  MappedTable table_;
  Symbolizer symbolizer_;
  TableReader reader_;
  Millis most_patience_ms_;
  Millis patience_ms_;
};

}  // namespace leasewatch
