#include <fmt/core.h>

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <ranges>

#include "agent/model/verdicts.h"
#include "agent/render/json.h"
#include "agent/render/json_fields.h"
#include "agent/util/error.h"
#include "agent/util/text.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

namespace json = boost::json;

// A saved file may have been edited, so its text is made safe for a terminal as a table's is. Only advice has lines.
std::string safe_lines(std::string_view text) {
  std::string safe;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    safe += printable(text.substr(0, end)) + '\n';
  }
  return safe + printable(text);
}

std::string quoted(const json::value& value) {
  constexpr size_t kLongestQuote = 48;
  return printable(json::serialize(value).substr(0, kLongestQuote));
}

template <class T>
const T& expect(const T* typed, const json::value& value, std::string_view wanted) {
  if (typed == nullptr) throw Error(fmt::format("it has {} where {} belongs", quoted(value), wanted));
  return *typed;
}

std::string_view text_of(const json::value& from) { return expect(from.if_string(), from, "a string"); }

template <class T>
void decode(const json::value& from, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = expect(from.if_bool(), from, "true or false");
  } else if constexpr (std::is_arithmetic_v<T>) {
    json::error_code error;
    if (!from.is_double()) value = from.to_number<T>(error);
    if (from.is_double() || error) throw Error(quoted(from) + " is not a whole number in the range of its key");
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = printable(text_of(from));
  } else if constexpr (std::is_enum_v<T>) {
    const std::optional<T> known = named(names_of(value), text_of(from));
    const std::string_view what = std::is_same_v<T, Kind> ? "a kind of finding" : "a value";
    if (!known) throw Error(fmt::format("it has {} that this leasewatch does not know: {}", what, quoted(from)));
    value = *known;
  } else if constexpr (std::is_same_v<T, Stack>) {
    std::vector<Location> frames;
    decode(from, frames);
    frames.resize(std::min<size_t>(frames.size(), table::kMaxStackDepth));
    for (Location& frame : std::views::reverse(frames)) value = push_frame(value, std::move(frame), Owner::plumbing);
  } else if constexpr (kIs<T, std::optional>) {
    if (!from.is_null()) decode(from, value.emplace());
  } else if constexpr (std::is_same_v<T, Fact>) {
    if (from.is_bool()) value = false;
    if (from.is_number()) value = int64_t{0};
    if (from.is_string()) value = std::string();
    if (from.is_object()) value = Tally();
    if (from.is_array()) value = std::vector<std::string>();
    std::visit([&](auto& held) { decode(from, held); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    for (const json::value& item : expect(from.if_array(), from, "a list")) decode(item, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, field] : expect(from.if_object(), from, "an object")) decode(field, value[printable(key)]);
  } else {
    const json::object& object = expect(from.if_object(), from, "an object");
    each_field(value, [&](std::string_view key, auto& field) {
      if (const json::value* found = object.if_contains(key)) decode(*found, field);
    });
    if constexpr (std::is_same_v<T, Finding>) {
      if (const json::value* advice = object.if_contains("advice")) value.advice = safe_lines(text_of(*advice));
    }
  }
}

}  // namespace

Report report_from_json(std::string_view text) {
  // Some editors put it in.
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  json::monotonic_resource memory;
  json::parser parser;
  parser.reset(&memory);
  json::error_code error;
  const std::string_view good = text.substr(0, parser.write(text, error));
  if (error) throw Error(fmt::format("line {}: not JSON: {}", std::ranges::count(good, '\n') + 1, error.message()));

  const json::value tree = parser.release();
  const json::value* schema = tree.is_object() ? tree.get_object().if_contains("schema") : nullptr;
  if (schema == nullptr) throw Error("it has no \"schema\" key");
  if (*schema != kReportSchema)
    throw Error(fmt::format("its schema is {}, and this leasewatch reads {}", quoted(*schema), kReportSchema));
  Report report;
  decode(tree, report);
  make_verdicts(report);
  return report;
}

}  // namespace leasewatch
