// A watched process's module, from which the agent reads names and lines.

#include "agent/symbols/elf_module.h"

#include <sys/mman.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  const Fd file(memfd_create("module", MFD_CLOEXEC));
  write_all(file.get(), {reinterpret_cast<const char*>(data), size});
  ElfModule module(file);
  module.build_id();
  // Where scripts/fuzz puts the seed's code.
  constexpr uint64_t kText = 0x1000;
  module.locate(kText);
  if (!module.load_lines()) return 0;
  for (uint64_t offset = 0; offset < 32; offset += 8) module.locate(kText + offset);
  return 0;
}
