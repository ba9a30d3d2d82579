#pragma once

#include <chrono>
#include <map>

#include "agent/symbols/elf_module.h"
#include "agent/symbols/process_files.h"

namespace leasewatch {

// Names the native frames of one process.
class Symbolizer {
 public:
  explicit Symbolizer(ProcessFiles files) : files_(std::move(files)) {}

  // Outermost first, and empty where the module cannot be read, is not the one that was loaded, or has no names.
  const std::vector<Location>& locate(const std::string& path, const std::string& build_id, uint32_t offset);

  // Frees the modules' memory. What was looked up is kept.
  void close_modules();
  bool has_open_modules() const { return !modules_.empty(); }

 private:
  using ModuleName = std::pair<std::string, std::string>;

  std::shared_ptr<ElfModule> open_module(const std::string& path, const std::string& build_id);

  ProcessFiles files_;
  std::map<ModuleName, std::shared_ptr<ElfModule>> modules_;
  std::map<ModuleName, std::map<uint32_t, std::vector<Location>>> known_;
  size_t known_count_ = 0;
  size_t debug_bytes_ = 0;
  std::chrono::steady_clock::duration spent_{};
};

}  // namespace leasewatch
