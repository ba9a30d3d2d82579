#include "agent/render/lines.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <clocale>
#include <cwchar>

namespace leasewatch {
namespace {

constexpr size_t kHangingIndent = 2;

// Takes one character off the front of the text, and returns its width.
size_t take_character(std::string_view& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const char* at = text.begin();
  const auto point = boost::locale::utf::utf_traits<char>::decode(at, text.end());
  text = {at, text.end()};
  if (point < 0x80) return 1;
  const locale_t previous = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(point));
  uselocale(previous);
  return width < 0 ? 1 : static_cast<size_t>(width);
}

class Wrapper {
 public:
  Wrapper(std::vector<Line>& output, size_t indent, size_t width)
      : output_(output), width_(width), next_indent_(std::min(indent + kHangingIndent, width / 2)) {
    output_.push_back({std::min(indent, width / 2)});
    column_ = output_.back().indent;
  }

  void add(const Span& span) {
    for (std::string_view rest = span.text; !rest.empty();) {
      const size_t spaces = std::min(rest.find_first_not_of(' '), rest.size());
      gap_ += spaces;
      rest.remove_prefix(spaces);
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(word.size());
      if (!word.empty()) add_word(word, span.style);
    }
  }

 private:
  void add_word(std::string_view word, Style style) {
    const size_t whole = display_width(word);
    if (!output_.back().spans.empty()) {
      if (column_ + gap_ + whole > width_) break_line();
      append(std::string(gap_, ' '), gap_, style);
    }
    gap_ = 0;
    if (column_ + whole <= width_) return append(word, whole, style);
    while (!word.empty()) {
      const char* start = word.begin();
      const size_t columns = take_character(word);
      if (column_ + columns > width_) break_line();
      append({start, word.begin()}, columns, style);
    }
  }

  void append(std::string_view text, size_t columns, Style style) {
    std::vector<Span>& spans = output_.back().spans;
    if (spans.empty() || spans.back().style != style) spans.push_back({"", style});
    spans.back().text += text;
    column_ += columns;
  }

  void break_line() {
    output_.push_back({next_indent_});
    column_ = next_indent_;
    gap_ = 0;
  }

  std::vector<Line>& output_;
  size_t width_;
  size_t next_indent_;
  size_t column_ = 0;
  size_t gap_ = 0;
};

}  // namespace

size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::vector<Line> wrap(const std::vector<Line>& lines, size_t width) {
  if (width == 0) return lines;
  std::vector<Line> wrapped;
  for (const Line& line : lines) {
    Wrapper wrapper(wrapped, line.indent, width);
    for (const Span& span : line.spans) wrapper.add(span);
  }
  return wrapped;
}

Terminal terminal_on(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return {};
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return {size.ws_col, variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string to_text(const std::vector<Line>& lines, Terminal terminal) {
  constexpr std::array<std::string_view, 7> kEscapes{"",           "\x1b[1m",  "\x1b[2m", "\x1b[1;31m",
                                                     "\x1b[1;33m", "\x1b[32m", "\x1b[36m"};
  std::string text;
  for (const Line& line : wrap(lines, terminal.width)) {
    text.append(line.spans.empty() ? 0 : line.indent, ' ');
    for (const Span& span : line.spans) {
      const bool styled = terminal.colour && span.style != Style::plain;
      if (styled) text += kEscapes[static_cast<size_t>(span.style)];
      text += span.text;
      if (styled) text += "\x1b[0m";
    }
    text += '\n';
  }
  return text;
}

}  // namespace leasewatch
