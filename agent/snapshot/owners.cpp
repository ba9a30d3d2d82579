#include "agent/snapshot/owners.h"

#include <algorithm>

namespace leasewatch {
namespace {

// Each frame is tried against them all.
constexpr size_t kMostPatterns = 1024;

bool any_matches(const std::vector<std::string>& patterns, const Location& location) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, location); });
}

}  // namespace

bool Owners::add(std::string_view key, std::string_view patterns) {
  std::vector<std::string>* list = key == kWords[Word::library].key     ? &libraries_
                                   : key == kWords[Word::plumbing].key  ? &plumbing_
                                   : key == kWords[Word::generated].key ? &generated_
                                                                        : nullptr;
  if (list == nullptr) return false;
  for (std::string& pattern : words_of(patterns)) {
    if (list->size() < kMostPatterns && std::ranges::find(*list, pattern) == list->end())
      list->push_back(std::move(pattern));
  }
  return true;
}

// Shading mostly keeps a package's name, under a new root. Short names, such as "rx.", would match too much.
bool Owners::is_relocated_library(std::string_view function) const {
  for (size_t dot = function.find('.'); dot != std::string_view::npos; dot = function.find('.', dot + 1)) {
    const auto begins = [rest = function.substr(dot + 1)](const std::string& prefix) {
      return rest.starts_with(prefix) && prefix.find('.') < prefix.size() - 1;
    };
    if (std::ranges::any_of(libraries_, begins)) return true;
  }
  return false;
}

Owner Owners::of_managed(const Location& location) const {
  if (any_matches(generated_, location)) return Owner::plumbing;
  if (any_matches(libraries_, location)) return Owner::library;
  if (any_matches(plumbing_, location)) return Owner::plumbing;
  return is_relocated_library(location.function) ? Owner::library : Owner::application;
}

bool Owners::is_plumbing(std::string_view module_path) const {
  return any_matches(plumbing_, {std::string(module_name(module_path))});
}

Owner Owners::of_native(std::string_view module_path, const Location& location) const {
  if (is_plumbing(module_path) || any_matches(plumbing_, location) || location.function == "_start")
    return Owner::plumbing;
  const bool library =
      any_matches(libraries_, location) || any_matches(libraries_, {std::string(module_name(module_path))});
  return library ? Owner::library : Owner::application;
}

std::string_view module_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string original_name(std::string function) {
  constexpr std::string_view kMovedBody = "$sw$original$";
  if (const size_t mark = function.find(kMovedBody); mark != std::string::npos) {
    function.erase(mark, kMovedBody.size());
    function.resize(std::min(function.find_last_of('$'), function.size()));
  }
  function.resize(std::min(function.find("$original$"), function.size()));
  return function;
}

}  // namespace leasewatch
