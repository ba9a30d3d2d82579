#include "agent/symbols/elf_module.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <gelf.h>

#include <cstring>
#include <span>

#include "agent/symbols/function_names.h"
#include "agent/symbols/source_lines.h"

namespace leasewatch {
namespace {

constexpr size_t kLargestSymbolTable = size_t{64} << 20;
constexpr size_t kMostDebugBytes = size_t{512} << 20;

// libdw opens a dwz or split DWARF file by itself, at whatever path it is given.
bool points_to_other_files(Dwarf* dwarf) {
  const char* name = nullptr;
  const void* id = nullptr;
  if (dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) != 0) return true;
  uint8_t type = 0;
  int status = 0;
  for (Dwarf_CU* unit = nullptr;
       (status = dwarf_get_units(dwarf, unit, &unit, nullptr, &type, nullptr, nullptr)) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_partial && type != DW_UT_type) return true;
  }
  return status < 0;
}

struct DebugSection {
  Elf_Scn* section;
  GElf_Shdr header;
  std::string_view name;
};

std::vector<DebugSection> debug_sections(Elf* elf) {
  std::vector<DebugSection> found;
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    const char* name = gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name != nullptr && std::strstr(name, "debug") != nullptr) found.push_back({section, header, name});
  }
  return found;
}

// Once unpacked. The old GNU way of packing a section says nothing of that in its header.
size_t debug_bytes(Elf* elf) {
  size_t total = 0;
  for (const auto& [section, header, name] : debug_sections(elf)) {
    if (name.find("zdebug") != std::string_view::npos) return SIZE_MAX;
    GElf_Chdr packed{.ch_size = header.sh_size};
    if ((header.sh_flags & SHF_COMPRESSED) != 0 && gelf_getchdr(section, &packed) == nullptr) return SIZE_MAX;
    if (__builtin_add_overflow(total, packed.ch_size, &total)) return SIZE_MAX;
  }
  return total;
}

// libdw does not check that a string ends, and lets one start just past the end of a section of strings. So such
// sections are read from a copy with a zero after it.
void terminate_sections(Elf* elf, std::list<std::string>& copies) {
  for (const DebugSection& debug : debug_sections(elf)) {
    Elf_Data* data = elf_getdata(debug.section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
    if (!bytes.ends_with('\0') || debug.name.find("_str") != std::string_view::npos)
      data->d_buf = copies.emplace_back(bytes).data();
  }
}

// Read and not mapped: a file that shrinks under a mapping kills its reader.
Elf* open_elf(const Fd& file) {
  elf_version(EV_CURRENT);
  return elf_begin(file.get(), ELF_C_READ, nullptr);
}

bool is_small(Elf* elf, size_t index) {
  GElf_Shdr header;
  return gelf_getshdr(elf_getscn(elf, index), &header) != nullptr && header.sh_size <= kLargestSymbolTable &&
         (header.sh_flags & SHF_COMPRESSED) == 0;
}

}  // namespace

ElfModule::ElfModule(const Fd& file) : elf_(open_elf(file), elf_end), dwarf_(nullptr, dwarf_end) {
  // A packed table of names would be unpacked at the first look, to any size.
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0 || !is_small(elf_.get(), names)) elf_.reset();
}

std::string ElfModule::build_id() const {
  const void* bytes = nullptr;
  const ssize_t length = elf_ ? dwelf_elf_gnu_build_id(elf_.get(), &bytes) : 0;
  if (length <= 0 || length > 64) return {};
  return fmt::format("{:02x}", fmt::join(std::span(static_cast<const uint8_t*>(bytes), length), ""));
}

bool ElfModule::load_lines() {
  if (!elf_ || debug_bytes(elf_.get()) > kMostDebugBytes) return false;
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  if (dwarf_) terminate_sections(elf_.get(), terminated_);
  if (dwarf_ && points_to_other_files(dwarf_.get())) dwarf_.reset();
  return dwarf_ != nullptr;
}

std::string ElfModule::symbol_at(uint64_t address) const {
  for (Elf_Scn* section = nullptr; elf_ && (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) ||
        !is_small(elf_.get(), elf_ndxscn(section)) || !is_small(elf_.get(), header.sh_link)) {
      continue;
    }
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || address - symbol.st_value >= symbol.st_size) continue;
      if (const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name)) return function_name(name);
    }
  }
  return {};
}

std::vector<Location> ElfModule::locate(uint64_t address) const {
  // Unit by unit, since clang writes no index of addresses.
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (dwarf_haspc(&die, address) <= 0) continue;
    if (std::vector<Location> found = locate_in(die, address); !found.empty()) return found;
  }
  std::string symbol = symbol_at(address);
  return symbol.empty() ? std::vector<Location>{} : std::vector<Location>{{std::move(symbol)}};
}

}  // namespace leasewatch
