// Notices, as a process ends under `leasewatch run`, a libcurl that RTLD_DEEPBIND has kept from the shim.

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cstring>
#include <span>

#include "shim/recorder/process.h"
#include "shim/recorder/table_file.h"

namespace leasewatch::curl {
namespace {

template <class T>
const T* at(uintptr_t address) {
  return std::bit_cast<const T*>(address);
}

uintptr_t dynamic_entry(const dl_phdr_info& module, Elf64_Sxword tag) {
  for (const Elf64_Phdr& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = at<Elf64_Dyn>(module.dlpi_addr + segment.p_vaddr); entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

// Some loaders relocate these addresses, and some do not.
template <class T>
const T* dynamic_table(const dl_phdr_info& module, Elf64_Sxword tag) {
  const uintptr_t address = dynamic_entry(module, tag);
  return at<T>(address < module.dlpi_addr ? module.dlpi_addr + address : address);
}

// Whether libcurl's own call to a function that the shim exports has been bound to libcurl all the same.
int is_bound_to_itself(dl_phdr_info* module, size_t /*size*/, void* /*unused*/) {
  if (module->dlpi_name == nullptr || std::strstr(module->dlpi_name, "/libcurl") == nullptr) return 0;
  const auto* symbols = dynamic_table<Elf64_Sym>(*module, DT_SYMTAB);
  const auto* names = dynamic_table<char>(*module, DT_STRTAB);
  const size_t count = dynamic_entry(*module, DT_PLTRELSZ) / sizeof(Elf64_Rela);
  for (const Elf64_Rela& call : std::span(dynamic_table<Elf64_Rela>(*module, DT_JMPREL), count)) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(call.r_info)];
    if (std::strcmp(names + symbol.st_name, "curl_multi_setopt") != 0) continue;
    return *at<uintptr_t>(module->dlpi_addr + call.r_offset) == module->dlpi_addr + symbol.st_value ? 1 : 0;
  }
  return 0;
}

// The kernel's PF_FORKNOEXEC, in the ninth field.
bool was_forked() {
  constexpr unsigned long kForkedWithNoExec = 0x40;
  std::array<char, 256> status{};
  const int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return true;
  const bool known = read(fd, status.data(), status.size() - 1) > 0;
  close(fd);
  const char* field = known ? std::strrchr(status.data(), ')') : nullptr;
  for (int skipped = 0; skipped < 7 && field != nullptr; ++skipped) field = std::strchr(field + 1, ' ');
  return field == nullptr || (std::strtoul(field, nullptr, 10) & kForkedWithNoExec) != 0;
}

[[gnu::destructor]] void report_bypass() {
  // In the child of a fork the loader's lock may be held by a thread that is gone.
  if (!shim::under_run() || was_forked() || dl_iterate_phdr(is_bound_to_itself, nullptr) == 0) return;
  if (shim::Recorder* recorder = shim::start_recorder()) {
    recorder->catalog.add_unseen("libcurl", "it was loaded with RTLD_DEEPBIND, which LD_PRELOAD does not reach");
  }
}

}  // namespace
}  // namespace leasewatch::curl
