#include "agent/symbols/function_names.h"

#include <cxxabi.h>

#include <cstring>
#include <memory>

namespace leasewatch {

std::string bare_name(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && kept.ends_with("operator")) {
      const size_t end = name.find('(', name.substr(at).starts_with("()") ? at + 2 : at);
      kept += name.substr(at, end - at);
      break;
    }
    if (std::strchr("<([{", name[at]) != nullptr) ++depth;
    if (depth == 0) kept += name[at];
    if (std::strchr(">)]}", name[at]) != nullptr && depth > 0) --depth;
  }
  for (const std::string_view qualifier : {" const", " &&", " &"}) {
    for (size_t at = 0; (at = kept.find(qualifier, at)) != std::string::npos;) {
      const size_t end = at + qualifier.size();
      const bool whole = end == kept.size() || kept[end] == ':' || kept[end] == ' ';
      if (whole) kept.erase(at, qualifier.size());
      if (!whole) ++at;
    }
  }
  kept.erase(kept.find_last_not_of(' ') + 1);
  kept.erase(0, kept.rfind(' ', kept.rfind("operator")) + 1);
  for (size_t at = 0; (at = kept.find("::::")) != std::string::npos;) kept.erase(at, 2);
  return kept.starts_with("::") ? kept.substr(2) : kept;
}

std::string function_name(const char* symbol) {
  const std::string_view whole(symbol, strnlen(symbol, kLongestSymbol));
  const std::string name(whole.substr(0, whole.find_first_of(".@")));
  const std::unique_ptr<char, decltype(&std::free)> plain(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  return plain ? bare_name({plain.get(), strnlen(plain.get(), kLongestSymbol * 16)}) : name;
}

}  // namespace leasewatch
