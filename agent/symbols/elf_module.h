#pragma once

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
  explicit ElfModule(Fd file);

  // In hexadecimal. Empty if it has none, or is no ELF file.
  std::string build_id() const;
  // Reads its debug information, unless that would take more than `budget` bytes, and takes them off the budget.
  bool load_lines(size_t& budget);

  // The function at an address, then those inlined there, outermost first. Empty if nothing is known.
  std::vector<Location> locate(uint64_t address) const;

 private:
  std::string symbol_at(uint64_t address) const;

  Fd file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace leasewatch
