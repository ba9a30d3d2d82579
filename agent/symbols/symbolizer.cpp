#include "agent/symbols/symbolizer.h"

#include <fmt/core.h>

#include "agent/snapshot/native_sites.h"

namespace leasewatch {
namespace {

// What one process may cost the agent. Past these its frames stay modules and offsets.
constexpr size_t kMostOpenModules = 16;
constexpr size_t kMostDebugBytes = size_t{512} << 20;
constexpr std::chrono::seconds kMostTime{30};

}  // namespace

std::shared_ptr<ElfModule> Symbolizer::open_module(const std::string& path, const std::string& build_id) {
  const auto open_same_build = [&](const std::string& candidate) -> std::shared_ptr<ElfModule> {
    Fd file = files_.open(candidate);
    auto module = file ? ElfModule::shared(std::move(file)) : nullptr;
    return module && module->build_id() == build_id ? std::move(module) : nullptr;
  };
  const auto load_lines = [&](ElfModule& module) {
    size_t budget = kMostDebugBytes - debug_bytes_;
    const bool loaded = module.load_lines(budget);
    debug_bytes_ = kMostDebugBytes - budget;
    return loaded;
  };
  std::shared_ptr<ElfModule> module = open_same_build(path);
  if (is_native_plumbing(path) || (module && load_lines(*module)) || build_id.size() < 3) return module;

  std::shared_ptr<ElfModule> detached =
      open_same_build(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2)));
  if (!detached) return module;
  load_lines(*detached);
  return detached;
}

const std::vector<Location>& Symbolizer::locate(const std::string& path, const std::string& build_id, uint32_t offset) {
  static const std::vector<Location> kUnknown;
  const ModuleName name{path, build_id};
  if (const auto module = known_.find(name); module != known_.end() && module->second.contains(offset)) {
    return module->second.at(offset);
  }
  if (known_count_ == ElfModule::kMostAddresses || spent_ > kMostTime) return kUnknown;

  const auto started = std::chrono::steady_clock::now();
  if (!modules_.contains(name)) {
    if (modules_.size() == kMostOpenModules) close_modules();
    modules_[name] = open_module(path, build_id);
  }
  ++known_count_;
  std::vector<Location>& locations = known_[name][offset];
  if (const auto& module = modules_[name]) locations = module->locate(offset);
  spent_ += std::chrono::steady_clock::now() - started;
  return locations;
}

void Symbolizer::close_modules() {
  modules_.clear();
  debug_bytes_ = 0;
}

}  // namespace leasewatch
