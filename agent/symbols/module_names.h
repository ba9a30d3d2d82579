#pragma once

#include <map>
#include <memory>
#include <set>

#include "agent/snapshot/stack.h"
#include "agent/util/confined_job.h"

namespace leasewatch {

struct ModuleFiles {
  Fd module;
  Fd detached;  // its debug information, if that was split off
  std::string build_id;
  bool wants_lines = true;
};

// What has been looked up in one module. The files are parsed only in a confined job.
class ModuleNames {
 public:
  // That are remembered, for one module or one process.
  static constexpr size_t kMostAddresses = 16384;

  // The same object for the very same files: a server's workers all run one program.
  static std::shared_ptr<ModuleNames> of(const ModuleFiles& files);
  // Ends the jobs that nobody waits for, and forgets modules that nobody uses once there are many.
  static void tidy();

  // True once find() has the last word on these offsets. Otherwise ask again: the job goes on meanwhile.
  bool look_up(const ModuleFiles& files, const std::set<uint32_t>& offsets, Millis wait_ms);

  // The function at an offset, then those inlined there, outermost first. Printable, and empty if nothing is known.
  std::vector<Location> find(uint32_t offset) const;

 private:
  void take_answers(std::string_view output);

  std::map<uint32_t, std::vector<Location>> known_;
  std::vector<uint32_t> asked_;
  std::optional<ConfinedJob> job_;
};

}  // namespace leasewatch
