#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "agent/snapshot/stack.h"
#include "agent/util/fd.h"

struct Elf;
struct Dwarf;

namespace leasewatch {

// One ELF file's names. It reads that file alone, whatever others the file points to.
class ElfModule {
 public:
  // That are remembered, for one module or one process.
  static constexpr size_t kMostAddresses = 16384;

  explicit ElfModule(Fd file);
  // The module that is already open on this very file, if there is one: a server's workers all run the same program.
  static std::shared_ptr<ElfModule> shared(Fd file);

  // In hexadecimal. Empty if it has none, or is no ELF file.
  std::string build_id() const;
  // Reads its debug information, unless that would take more than `budget` bytes, and takes them off the budget.
  bool load_lines(size_t& budget);

  // The function at an address, then those inlined there, outermost first. Printable, and empty if nothing is known.
  std::vector<Location> locate(uint64_t address) const;

 private:
  std::vector<Location> look_up(uint64_t address) const;
  std::string symbol_at(uint64_t address) const;

  Fd file_;
  bool tried_lines_ = false;
  std::list<std::string> terminated_;  // copies of sections, which libdw reads
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  mutable std::map<uint64_t, std::vector<Location>> known_;
};

}  // namespace leasewatch
