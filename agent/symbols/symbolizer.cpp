#include "agent/symbols/symbolizer.h"

#include <fmt/core.h>

namespace leasewatch {
namespace {

// Each takes a fork, and a forged table can name thousands.
constexpr size_t kMostModules = 128;

}  // namespace

ModuleFiles Symbolizer::open_module(const ModuleName& name) const {
  const auto& [path, build_id] = name;
  ModuleFiles files{.module = files_.open(path), .build_id = build_id, .wants_lines = !without_lines_.contains(name)};
  if (files.wants_lines && build_id.size() > 2) {
    files.detached =
        files_.open(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2)));
  }
  return files;
}

const std::vector<Location>* Symbolizer::locate(const std::string& path, const std::string& build_id, uint32_t offset,
                                                bool wants_lines) {
  static const std::vector<Location> kUnknown;
  const ModuleName name{path, build_id};
  if (known_.size() == kMostModules && !known_.contains(name)) return &kUnknown;
  const auto& known = known_[name];
  if (const auto entry = known.find(offset); entry != known.end()) return &entry->second;
  if (const auto wanted = wanted_.find(name); wanted != wanted_.end() && wanted->second.contains(offset))
    return nullptr;
  if (addresses_ == ModuleNames::kMostAddresses || gave_up_) return &kUnknown;
  ++addresses_;
  if (!wants_lines) without_lines_.insert(name);
  wanted_[name].insert(offset);
  return nullptr;
}

bool Symbolizer::catch_up(Millis& patience_ms) {
  const Millis started = steady_now();
  if (!give_up_at_ms_) give_up_at_ms_ = started + give_up_after_ms_;
  const Millis deadline = std::min(started + patience_ms, *give_up_at_ms_);
  for (; is_behind(); wanted_.erase(wanted_.begin())) {
    const auto& [name, offsets] = *wanted_.begin();
    const ModuleFiles files = open_module(name);
    awaited_ = files.module || files.detached ? ModuleNames::of(files) : nullptr;
    if (awaited_ && !gave_up_ && !awaited_->look_up(files, offsets, deadline - steady_now())) {
      gave_up_ = steady_now() >= *give_up_at_ms_;
      if (!gave_up_) break;
    }
    for (const uint32_t offset : offsets)
      known_[name][offset] = awaited_ ? awaited_->find(offset) : std::vector<Location>{};
    awaited_.reset();
  }
  ModuleNames::tidy();
  patience_ms = std::max(patience_ms - (steady_now() - started), Millis{0});
  if (!is_behind()) give_up_at_ms_.reset();
  return !is_behind();
}

}  // namespace leasewatch
