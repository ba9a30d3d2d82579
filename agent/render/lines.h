#pragma once

// Styled text for a terminal, before it is sent to one.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace leasewatch {

enum class Style : uint8_t { plain, strong, faint, bad, warning, good, site };

struct Span {
  std::string text;
  Style style = Style::plain;
};

struct Line {
  size_t indent = 0;
  std::vector<Span> spans;
};

// Columns that UTF-8 text takes in a terminal.
size_t display_width(std::string_view text);

// Breaks lines at spaces, and inside a word only where it is wider than a line. A width of 0 is unlimited.
std::vector<Line> wrap(const std::vector<Line>& lines, size_t width);

struct Terminal {
  size_t width = 0;
  bool colour = false;
};

// What a descriptor can show. A pipe gets neither colour nor wrapping, and NO_COLOR is respected.
Terminal terminal_on(int fd);

std::string to_text(const std::vector<Line>& lines, Terminal terminal);

}  // namespace leasewatch
