#pragma once

#include <list>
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
  // The file must outlive it.
  explicit ElfModule(const Fd& file);

  // In hexadecimal. Empty if it has none, or is no ELF file.
  std::string build_id() const;
  // False if it has no debug information, or none that may be read.
  bool load_lines();

  // The function at an address, then those inlined there, outermost first. Empty if nothing is known.
  std::vector<Location> locate(uint64_t address) const;

 private:
  std::string symbol_at(uint64_t address) const;

  std::list<std::string> terminated_;  // copies of sections, which libdw reads
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace leasewatch
