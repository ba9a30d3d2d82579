#include "agent/serve/page_files.h"

// NOLINTBEGIN(*-avoid-c-arrays, bugprone-macro-parentheses)
#define EMBED(symbol, file)                                                             \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern "C" const char symbol[]

#define EACH_SCRIPT(DO) \
  DO(charts) DO(feed) DO(finding) DO(lists) DO(page) DO(parts) DO(place) DO(report) DO(route) DO(words)
#define EMBED_SCRIPT(name) EMBED(name##_js, PAGE_DIRECTORY "/" #name ".js");
#define LIST_SCRIPT(name) {"/" #name ".js", name##_js},

EMBED(page_html, PAGE_DIRECTORY "/index.html");
EMBED(page_css, PAGE_DIRECTORY "/page.css");
EMBED(runbook_html, RUNBOOK);
EMBED(mithril_js, MITHRIL);
EACH_SCRIPT(EMBED_SCRIPT)
// NOLINTEND(*-avoid-c-arrays, bugprone-macro-parentheses)

namespace leasewatch {

std::optional<Response> page_file(std::string_view path) {
  static const std::map<std::string_view, const char*> files{{"/", page_html},
                                                             {"/runbook", runbook_html},
                                                             {"/page.css", page_css},
                                                             {"/mithril.js", mithril_js},
                                                             EACH_SCRIPT(LIST_SCRIPT)};
  const auto file = files.find(path);
  if (file == files.end()) return std::nullopt;
  if (path.ends_with(".js")) return Response{.type = "text/javascript; charset=utf-8", .body = file->second};
  return Response{.type = path.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8",
                  .body = file->second};
}

}  // namespace leasewatch
