#pragma once

#include <string>
#include <string_view>

namespace leasewatch {

inline constexpr size_t kLongestSymbol = 1024;

// Without template arguments, parameters or ABI tags, and then without a return type.
std::string bare_name(std::string_view name);

// "shop::Client::get" for the symbol of "std::string shop::Client::get<int>(int) const [clone .cold]".
std::string function_name(const char* symbol);

}  // namespace leasewatch
