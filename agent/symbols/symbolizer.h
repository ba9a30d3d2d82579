#pragma once

#include "agent/symbols/module_names.h"
#include "agent/symbols/process_files.h"

namespace leasewatch {

// Names the native frames of one process.
class Symbolizer {
 public:
  explicit Symbolizer(ProcessFiles files, Millis give_up_after_ms = ConfinedJob::kMostCpuMs)
      : files_(std::move(files)), give_up_after_ms_(give_up_after_ms) {}

  // Outermost first, and empty where the module cannot be read, is not the one that was loaded, or has no names.
  // Null until catch_up() has looked it up.
  const std::vector<Location>* locate(const std::string& path, const std::string& build_id, uint32_t offset,
                                      bool wants_lines = true);

  bool is_behind() const { return !wanted_.empty(); }
  // Waits for no longer than `patience_ms`, and takes what it waited off that. If false, the work goes on meanwhile.
  bool catch_up(Millis& patience_ms);

 private:
  using ModuleName = std::pair<std::string, std::string>;

  ModuleFiles open_module(const ModuleName& name) const;

  ProcessFiles files_;
  Millis give_up_after_ms_;
  std::map<ModuleName, std::map<uint32_t, std::vector<Location>>> known_;
  std::map<ModuleName, std::set<uint32_t>> wanted_;
  std::set<ModuleName> without_lines_;
  std::shared_ptr<ModuleNames> awaited_;
  size_t addresses_ = 0;
  std::optional<Millis> give_up_at_ms_;
  bool gave_up_ = false;  // its new frames now stay modules and offsets
};

}  // namespace leasewatch
