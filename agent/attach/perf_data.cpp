#include "agent/attach/perf_data.h"

#include <cstdint>
#include <cstring>

namespace leasewatch {
namespace {

// From HotSpot's PerfDataPrologue and PerfDataEntry.
constexpr std::string_view kMagic = "\xca\xfe\xc0\xc0";
constexpr size_t kFirstEntryField = 24;
constexpr size_t kLengthField = 0;
constexpr size_t kNameField = 4;
constexpr size_t kDataField = 16;

// Past the end, nothing.
std::string_view from(std::string_view bytes, size_t offset) { return bytes.substr(std::min(offset, bytes.size())); }

uint32_t number_at(std::string_view bytes, size_t offset) {
  uint32_t number = 0;
  from(bytes, offset).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

std::string_view string_at(std::string_view entry, size_t field) {
  const std::string_view rest = from(entry, number_at(entry, field));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::string perf_string(std::string_view file, std::string_view name) {
  if (!file.starts_with(kMagic)) return {};
  for (std::string_view rest = from(file, number_at(file, kFirstEntryField)); number_at(rest, kLengthField) != 0;) {
    const std::string_view entry = rest.substr(0, number_at(rest, kLengthField));
    if (string_at(entry, kNameField) == name) return std::string(string_at(entry, kDataField));
    rest.remove_prefix(entry.size());
  }
  return {};
}

}  // namespace leasewatch
