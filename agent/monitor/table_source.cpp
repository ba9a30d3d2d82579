#include "agent/monitor/table_source.h"

#include <algorithm>

namespace leasewatch {
namespace {

constexpr Millis kPatiencePerReadMs = 50;

}  // namespace

std::unique_ptr<TableSource> TableSource::open(const FoundTable& found, const MonitorOptions& options) {
  MappedTable table = map_table(found.file.get());
  return table ? std::make_unique<TableSource>(std::move(table), found, options) : nullptr;
}

TableSource::TableSource(MappedTable table, const FoundTable& found, const MonitorOptions& options)
    : table_(std::move(table)),
      symbolizer_({found.pid, found.pidfd, options.supervising ? owner_of(found.file) : std::nullopt}),
      reader_(*table_, options.skip_packages, this),
      most_patience_ms_(options.naming_patience_ms),
      patience_ms_(most_patience_ms_) {}

std::optional<Process> TableSource::read_with_names(bool all_histories) {
  using Histories = TableReader::Histories;
  patience_ms_ = std::min(patience_ms_ + kPatiencePerReadMs, most_patience_ms_);
  return reader_.read(all_histories ? Histories::all : Histories::troubled);
}

const std::vector<Location>* TableSource::find(const RawFrame& frame) {
  return symbolizer_.locate(frame.path, frame.build_id, frame.offset, frame.wants_lines);
}

bool TableSource::await() { return !symbolizer_.is_behind() || symbolizer_.catch_up(patience_ms_); }

}  // namespace leasewatch
