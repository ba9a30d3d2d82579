#include "agent/snapshot/native_sites.h"

#include <algorithm>
#include <array>

namespace leasewatch {
namespace {

using namespace std::string_view_literals;

constexpr std::array kPlumbingModules{"libc.so"sv,    "libc-2."sv,  "libc.musl"sv,     "ld-"sv,      "libpthread"sv,
                                      "libstdc++."sv, "libc++."sv,  "libgcc_s."sv,     "libcurl."sv, "libcurl-"sv,
                                      "libasan."sv,   "libtsan."sv, "libleasewatch."sv};

// What headers and start-up code put in the application's own module.
constexpr std::array kPlumbingFunctions{"std::"sv,   "__gnu_cxx::"sv,      "boost::"sv,    "asio::"sv,
                                        "__libc_"sv, "leasewatch::v1::"sv, "leasewatch_"sv};

// Wrappers and SDKs, which lease on the application's behalf.
constexpr std::array kLibraryFunctions{"cpr::"sv,           "curlpp::"sv, "Aws::"sv,        "Azure::"sv,
                                       "google::cloud::"sv, "curl::"sv,   "RestClient::"sv, "AlibabaCloud::"sv};
constexpr std::array kLibraryModules{"libcpr."sv, "libcurlpp."sv, "libaws-"sv, "libazure-"sv, "libgoogle_cloud_"sv};

bool starts_with_any(std::string_view name, const auto& prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string_view module_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_native_plumbing(std::string_view module_path) {
  return starts_with_any(module_name(module_path), kPlumbingModules);
}

Owner native_owner_of(std::string_view module_path, std::string_view function,
                      const std::vector<std::string>& libraries) {
  if (is_native_plumbing(module_path) || starts_with_any(function, kPlumbingFunctions) || function == "_start") {
    return Owner::plumbing;
  }
  const std::string_view module = module_name(module_path);
  const bool library = starts_with_any(function, kLibraryFunctions) || starts_with_any(module, kLibraryModules) ||
                       starts_with_any(function, libraries) || starts_with_any(module, libraries);
  return library ? Owner::library : Owner::application;
}

}  // namespace leasewatch
