#include "agent/util/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>

namespace leasewatch {
namespace {

bool steers_display(uint32_t point) {
  const bool control = point < 0x20 || (point >= 0x7f && point <= 0x9f);
  const bool direction = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  return control || direction;
}

}  // namespace

std::string printable(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; })) return std::string(bytes);
  std::string text;
  text.reserve(bytes.size());
  for (const char* at = bytes.begin(); at != bytes.end();) {
    const char* start = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) {
      at = start + 1;
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
    } else if (steers_display(point)) {
      text += fmt::format("\\u{:04x}", point);
    } else {
      text.append(start, at);
    }
  }
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& items, std::string_view before_last) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i != 0) text += i + 1 == items.size() ? before_last : ", ";
    text += items[i];
  }
  return text;
}

}  // namespace leasewatch
