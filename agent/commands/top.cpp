#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <future>

#include "agent/commands/report_source.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

// Last, and without its macros, which take names such as `erase` and `timeout`.
#define NCURSES_NOMACROS
#include <curses.h>
#include <langinfo.h>

namespace leasewatch {
namespace {

constexpr Millis kRefreshMs = 1000;
constexpr Millis kPollMs = 50;
constexpr Millis kOldAfterMs = 5000;

class Screen {
 public:
  Screen() : colour_(terminal_on(STDOUT_FILENO).colour) {
    // A container often has no locale, though its terminal takes UTF-8.
    if (std::setlocale(LC_CTYPE, "") == nullptr || std::string_view(nl_langinfo(CODESET)) != "UTF-8")
      std::setlocale(LC_CTYPE, "C.UTF-8");
    // These would pin the size. With use_env(false) instead, ncurses 6.4 misses a resize.
    unsetenv("COLUMNS");
    unsetenv("LINES");
    screen_ = newterm(nullptr, stdout, stdin);
    if (screen_ == nullptr) throw Error("this terminal's type is unknown; set TERM, or use `leasewatch report`");
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    colour_ = colour_ && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short colour = COLOR_RED; colour <= COLOR_CYAN; ++colour) init_pair(colour, colour, -1);
  }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() {
    endwin();
    delscreen(screen_);
  }

  void draw(int row, const Line& line) const {
    wmove(stdscr, row, static_cast<int>(line.indent));
    for (const Span& span : line.spans) {
      wattrset(stdscr, static_cast<int>(attributes(span.style)));
      waddstr(stdscr, span.text.c_str());
    }
  }

  static void draw_bar(int row, const std::string& text) {
    wattrset(stdscr, A_REVERSE);
    mvwhline(stdscr, row, 0, ' ' | A_REVERSE, COLS);
    mvwaddnstr(stdscr, row, 0, text.c_str(), COLS);
  }

 private:
  attr_t attributes(Style style) const {
    const auto tinted = [&](int colour) { return colour_ ? static_cast<attr_t>(COLOR_PAIR(colour)) : A_NORMAL; };
    switch (style) {
      case Style::strong: return A_BOLD;
      case Style::faint: return A_DIM;
      case Style::bad: return A_BOLD | tinted(COLOR_RED);
      case Style::warning: return A_BOLD | tinted(COLOR_YELLOW);
      case Style::good: return tinted(COLOR_GREEN);
      case Style::site: return tinted(COLOR_CYAN);
      default: return A_NORMAL;
    }
  }

  bool colour_;
  SCREEN* screen_ = nullptr;
};

class Top {
 public:
  explicit Top(const SourceOptions& options) : source_(options), report_(source_.fetch()) {}

  void run() {
    const Screen screen;
    for (;;) {
      draw(screen);
      const int key = await_key();
      // With the terminal gone, every read fails at once.
      if (key == 'q' || isatty(STDIN_FILENO) == 0) return;
      press(key);
      refresh();
    }
  }

  bool awaits_agent() const { return next_.valid(); }

 private:
  bool has_answer() const {
    return next_.valid() && next_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
  }

  // Gives ERR if an answer comes first, or a second passes.
  int await_key() const {
    wtimeout(stdscr, kPollMs);
    int key = ERR;
    for (Millis waited = 0; key == ERR && waited < kRefreshMs && !has_answer(); waited += kPollMs) key = wgetch(stdscr);
    return key;
  }

  // An agent can hang, so it is asked from another thread, while the keys work and the age counts up.
  void refresh() {
    if (!paused_ && !next_.valid() && steady_now() - asked_ms_ >= kRefreshMs) {
      asked_ms_ = steady_now();
      next_ = std::async(source_.is_agent() ? std::launch::async : std::launch::deferred,
                         [this] { return source_.fetch(); });
    }
    if (!has_answer()) return;
    try {
      report_ = next_.get();
      fresh_ms_ = steady_now();
      problem_.clear();
    } catch (const Error& error) {
      problem_ = error.what();
    }
  }

  // Empty while the report is current.
  std::string age_warning() const {
    const Millis age_ms = steady_now() - fresh_ms_;
    if (!paused_ && problem_.empty() && age_ms < kOldAfterMs) return {};
    return fmt::format("{}: {} old  ", paused_ ? "PAUSED" : "NOT UP TO DATE", format_duration(age_ms / 1000 * 1000));
  }

  void press(int key) {
    const int page = std::max(LINES - 3, 1);
    if (key == 's') detail_.stacks = !detail_.stacks;
    if (key == 'a') detail_.all_routes = !detail_.all_routes;
    if (key == 'p') paused_ = !paused_;
    if (key == KEY_DOWN || key == 'j') ++top_;
    if (key == KEY_UP || key == 'k') --top_;
    if (key == KEY_NPAGE || key == ' ') top_ += page;
    if (key == KEY_PPAGE) top_ -= page;
    if (key == KEY_HOME || key == 'g') top_ = 0;
    if (key == KEY_END || key == 'G') top_ = INT32_MAX;
  }

  void draw(const Screen& screen) {
    const auto width = static_cast<size_t>(std::max(COLS, 2));
    detail_.timeline_width = width;
    std::vector<Line> lines = report_lines(report_, detail_);
    if (!problem_.empty()) lines.insert(lines.begin(), {{0, {{"Not up to date: " + problem_, Style::bad}}}, {}});
    const std::string warning = age_warning();
    for (Line& line : lines) {
      for (Span& span : line.spans) {
        if (!warning.empty() && span.style == Style::good) span.style = Style::faint;
      }
    }
    lines = wrap(lines, width);
    const int rows = std::max(LINES - 2, 0);
    const auto count = static_cast<int>(lines.size());
    top_ = std::clamp(top_, 0, std::max(count - rows, 0));

    werase(stdscr);
    const auto starved = std::ranges::count(report_.routes, RouteHealth::starved, &RouteReport::health);
    Screen::draw_bar(0, fmt::format(" {}leasewatch  {}, {} starved  {}", warning,
                                    counted(report_.routes.size(), "route"), starved, report_.time));
    for (int row = 0; row < rows && top_ + row < count; ++row)
      screen.draw(row + 1, lines[static_cast<size_t>(top_) + static_cast<size_t>(row)]);
    Screen::draw_bar(LINES - 1, fmt::format(" q quit  s stacks  a all routes  p pause  j/k scroll{}",
                                            top_ + rows < count ? "  (more below)" : ""));
    wrefresh(stdscr);
  }

  ReportSource source_;
  Report report_;
  std::future<Report> next_;
  Millis asked_ms_ = steady_now();
  Millis fresh_ms_ = steady_now();
  std::string problem_;
  Detail detail_;
  int top_ = 0;
  bool paused_ = false;
};

}  // namespace

int top_command(const SourceOptions& options) {
  if (isatty(STDOUT_FILENO) == 0 || isatty(STDIN_FILENO) == 0)
    throw Error("top needs a terminal; use `leasewatch report` in a pipe", kExitUsage);
  Top top(options);
  top.run();
  // Its thread would be waited for.
  if (top.awaits_agent()) std::quick_exit(0);
  return 0;
}

}  // namespace leasewatch
