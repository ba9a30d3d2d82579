#include "agent/monitor/table_source.h"

#include <algorithm>

namespace leasewatch {
namespace {

// A table may have new frames again by the time that the last are named.
constexpr int kMostReadsAtOnce = 6;
constexpr Millis kPatiencePerReadMs = 50;

}  // namespace

std::unique_ptr<TableSource> TableSource::open(const FoundTable& found, const MonitorOptions& options) {
  MappedTable table = map_table(found.file.get());
  return table ? std::make_unique<TableSource>(std::move(table), found, options) : nullptr;
}

TableSource::TableSource(MappedTable table, const FoundTable& found, const MonitorOptions& options)
    : table_(std::move(table)),
      reader_(*table_, options.skip_packages,
              ProcessFiles(found.pid, found.pidfd, options.supervising ? owner_of(found.file) : std::nullopt)),
      most_patience_ms_(options.naming_patience_ms),
      patience_ms_(most_patience_ms_) {}

std::optional<Process> TableSource::read_with_names(bool all_histories) {
  using Histories = TableReader::Histories;
  StackReader& stacks = reader_.stacks();
  patience_ms_ = std::min(patience_ms_ + kPatiencePerReadMs, most_patience_ms_);
  for (int reads = 0; reads < kMostReadsAtOnce; ++reads) {
    Process process = reader_.read(all_histories ? Histories::all : Histories::troubled);
    if (!stacks.lacks_names()) return process;
    if (!stacks.await_names(patience_ms_)) break;
  }
  return std::nullopt;
}

}  // namespace leasewatch
