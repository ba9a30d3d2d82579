#include "agent/gate/sources.h"

#include <algorithm>
#include <array>

#include "agent/util/fd.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr size_t kMostEntries = 1'000'000;
constexpr size_t kLargestSource = size_t{8} << 20;
constexpr std::array kOthersCode{"node_modules"sv, "site-packages"sv};
// A build copies sources to these, and generates some there.
constexpr std::array kBuildOutput{"/target/"sv, "/build/"sv, "/out/"sv};

fs::path top_of(const fs::path& directory) {
  std::error_code ignored;
  for (fs::path at = directory; at.has_relative_path(); at = at.parent_path()) {
    if (fs::exists(at / ".git", ignored)) return at;
  }
  return directory;
}

// "com.shop" for com.shop.Reviews.fetch in Reviews.java: what stands before the file's own name, or else before the
// class.
std::string package_of(const Location& site) {
  const std::string dotted = '.' + site.function;
  size_t end = dotted.find('.' + fs::path(site.file).stem().string() + '.');
  if (end == std::string::npos) end = dotted.rfind('.', dotted.rfind('.') - 1);
  return end == 0 ? "" : dotted.substr(1, end - 1);
}

bool mentions(const fs::path& file, std::string_view word) {
  return read_file(file, kLargestSource).value_or("").find(word) != std::string::npos;
}

// The last word of a function's name that its author wrote: "fetch" for shop::Reviews::fetch::operator().
std::string_view written_name(std::string_view function) {
  function = function.substr(0, std::min(function.find("::operator"), function.find(".<")));
  return function.substr(function.find_last_of(".:") + 1);
}

std::string telling_text(const Location& site, const std::string& package) {
  return package.empty() ? std::string(written_name(site.function)) : "package " + package;
}

}  // namespace

Sources::Sources(const fs::path& directory, const std::vector<Finding>& findings)
    : directory_(directory), top_(top_of(directory)) {
  for (const Finding& finding : findings) {
    if (finding.site) by_name_[fs::path(finding.site->file).filename()];
  }
  if (!by_name_.empty()) search();
}

void Sources::search() {
  std::error_code failure;
  std::error_code ignored;
  fs::recursive_directory_iterator entry(top_, fs::directory_options::skip_permission_denied, failure);
  for (size_t seen = 0; !failure && entry != end(entry) && seen < kMostEntries; entry.increment(failure), ++seen) {
    const fs::path name = entry->path().filename();
    if (name.native().starts_with('.') || std::ranges::count(kOthersCode, name.native()) != 0)
      entry.disable_recursion_pending();
    const auto wanted = by_name_.find(name);
    if (wanted != by_name_.end() && entry->is_regular_file(ignored)) wanted->second.push_back(entry->path());
  }
}

std::optional<std::string> Sources::path_of(const Location& site) const {
  const std::string package = package_of(site);
  const auto [entry, is_new] = known_.try_emplace({site.file, telling_text(site, package)});
  if (is_new) entry->second = best_fit(site, package);
  return entry->second;
}

std::optional<std::string> Sources::best_fit(const Location& site, const std::string& package) const {
  const auto namesakes = by_name_.find(fs::path(site.file).filename());
  if (namesakes == by_name_.end()) return std::nullopt;
  std::string folders = '/' + package;
  std::ranges::replace(folders, '.', '/');

  std::multimap<std::array<bool, 4>, std::string, std::greater<>> by_fit;
  for (const fs::path& file : namesakes->second) {
    const std::string path = '/' + file.lexically_relative(top_).string();
    const bool exact = site.file.find('/') != std::string::npos && file == (directory_ / site.file).lexically_normal();
    const bool in_package = !package.empty() && file.parent_path().native().ends_with(folders);
    // Otherwise it only has the name of a dependency's file. Kotlin and Scala need no folder for a package.
    if (!exact && !in_package && !mentions(file, telling_text(site, package))) continue;
    const bool written = std::ranges::none_of(kBuildOutput, [&](std::string_view folder) {
      return path.find(folder) < path.size() - (in_package ? folders.size() + file.filename().native().size() : 0);
    });
    const bool nearby = file.native().starts_with((directory_ / "").native());
    by_fit.emplace(std::array{exact, written, in_package, nearby}, path.substr(1));
  }
  if (by_fit.empty() || by_fit.count(by_fit.begin()->first) != 1) return std::nullopt;
  return by_fit.begin()->second;
}

}  // namespace leasewatch
