#include "agent/snapshot/owners.h"

#include <algorithm>

namespace leasewatch {
namespace {

// Each frame is tried against them all.
constexpr size_t kMostPatterns = 1024;

constexpr std::array kOwnerWords{std::pair{Word::generated, Owner::generated},
                                 std::pair{Word::test_runner, Owner::test_runner},
                                 std::pair{Word::build_tool, Owner::build_tool},
                                 std::pair{Word::library, Owner::library}, std::pair{Word::plumbing, Owner::plumbing}};

}  // namespace

bool Owners::add(std::string_view key, std::string_view patterns) {
  const auto* word = std::ranges::find(kOwnerWords, key, [](const auto& pair) { return kWords[pair.first].key; });
  if (word == kOwnerWords.end()) return false;
  std::vector<std::string>& list = patterns_[word->second];
  for (std::string& pattern : words_of(patterns)) {
    if (list.size() < kMostPatterns && std::ranges::find(list, pattern) == list.end())
      list.push_back(std::move(pattern));
  }
  return true;
}

bool Owners::fits(Owner owner, const Location& location) const {
  const auto list = patterns_.find(owner);
  return list != patterns_.end() &&
         std::ranges::any_of(list->second, [&](const std::string& pattern) { return matches(pattern, location); });
}

// Shading mostly keeps a package's name, under a new root. Short names, such as "rx.", would match too much.
bool Owners::is_relocated_library(std::string_view function) const {
  const auto libraries = patterns_.find(Owner::library);
  if (libraries == patterns_.end()) return false;
  for (size_t dot = function.find('.'); dot != std::string_view::npos; dot = function.find('.', dot + 1)) {
    const auto begins = [rest = function.substr(dot + 1)](const std::string& prefix) {
      return rest.starts_with(prefix) && prefix.find('.') < prefix.size() - 1;
    };
    if (std::ranges::any_of(libraries->second, begins)) return true;
  }
  return false;
}

Owner Owners::of_managed(const Location& location) const {
  for (const auto& [owner, patterns] : patterns_) {
    if (fits(owner, location)) return owner;
  }
  return is_relocated_library(location.function) ? Owner::library : Owner::application;
}

bool Owners::is_plumbing(std::string_view module_path) const {
  return fits(Owner::plumbing, {std::string(module_name(module_path))});
}

Owner Owners::of_native(std::string_view module_path, const Location& location) const {
  if (is_plumbing(module_path) || fits(Owner::plumbing, location) || location.function == "_start")
    return Owner::plumbing;
  const bool library = fits(Owner::library, location) || fits(Owner::library, {std::string(module_name(module_path))});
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
