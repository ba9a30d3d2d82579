#include "agent/symbols/source_lines.h"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

#include "agent/symbols/function_names.h"

namespace leasewatch {
namespace {

constexpr int kMostScopes = 64;

// A DIE and those that hold it, innermost first.
std::vector<Dwarf_Die> scopes_of(Dwarf_Die die) {
  Dwarf_Die* found = nullptr;
  const int count = dwarf_getscopes_die(&die, &found);
  const std::unique_ptr<Dwarf_Die, decltype(&std::free)> owner(count > 0 ? found : nullptr, std::free);
  return {owner.get(), owner.get() + std::clamp(count, 0, kMostScopes)};
}

// From its declaration's scopes, since a static or inlined function has no symbol.
std::string qualified_name(Dwarf_Die function, int lambdas = 0) {
  constexpr int kMostLambdas = 4;
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    if (Dwarf_Die target; dwarf_formref_die(dwarf_attr(&function, link, &attribute), &target)) function = target;
  }
  std::string name;
  for (Dwarf_Die& scope : scopes_of(function)) {
    const char* part = dwarf_diename(&scope);
    if (part == nullptr || dwarf_tag(&scope) == DW_TAG_compile_unit) continue;
    if (!name.empty() && dwarf_tag(&scope) == DW_TAG_subprogram && lambdas < kMostLambdas) {
      return qualified_name(scope, lambdas + 1) + "::" + name;
    }
    name.insert(0, bare_name({part, strnlen(part, kLongestSymbol)}) + (name.empty() ? "" : "::"));
  }
  return name;
}

std::string file_name(const char* path) {
  const std::string_view whole = path != nullptr ? path : "";
  return std::string(whole.substr(whole.rfind('/') + 1, kLongestSymbol));
}

Location call_site(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  return {{}, file_name(dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

// Adds the functions that hold the address, outermost first. dwarf_getscopes() misses a lambda's, whose DIE may lie
// inside that of a function with other addresses.
bool find_functions(Dwarf_Die& parent, uint64_t address, int depth, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die die;
  if (depth > kMostScopes * 2 || dwarf_child(&parent, &die) != 0) return false;
  do {
    const int tag = dwarf_tag(&die);
    const bool holds = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) && dwarf_haspc(&die, address) > 0;
    if (holds) functions.push_back(die);
    if (find_functions(die, address, depth + 1, functions) || holds) return true;
  } while (dwarf_siblingof(&die, &die) == 0);
  return false;
}

}  // namespace

std::vector<Location> locate_in(Dwarf_Die& unit, uint64_t address) {
  std::vector<Dwarf_Die> functions;
  find_functions(unit, address, 0, functions);
  std::vector<Location> locations(functions.size());
  for (size_t at = 0; at < functions.size(); ++at) {
    if (at + 1 < functions.size()) {
      locations[at] = call_site(unit, functions[at + 1]);
    } else if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
      int number = 0;
      dwarf_lineno(line, &number);
      locations[at] = {{}, file_name(dwarf_linesrc(line, nullptr, nullptr)), static_cast<uint32_t>(number)};
    }
    locations[at].function = qualified_name(functions[at]);
  }
  std::erase_if(locations, [](const Location& location) { return location.function.empty(); });
  return locations;
}

}  // namespace leasewatch
