#include "agent/serve/endpoints.h"

#include "agent/render/json.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"

// NOLINTBEGIN(*-avoid-c-arrays, bugprone-macro-parentheses)
#define EMBED(symbol, file)                                                             \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern "C" const char symbol[]

EMBED(page_html, PAGE_DIRECTORY "/index.html");
EMBED(page_css, PAGE_DIRECTORY "/page.css");
EMBED(page_js, PAGE_DIRECTORY "/page.js");
EMBED(runbook_html, RUNBOOK);
// NOLINTEND(*-avoid-c-arrays, bugprone-macro-parentheses)

namespace leasewatch {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kIncidentPath = "/incidents/";

}  // namespace

Response Endpoints::report(const Request& request) {
  std::optional<Millis> threshold;
  if (const auto given = request.query.find("abandoned_after"); given != request.query.end()) {
    threshold = parse_duration(given->second);
    if (threshold.value_or(0) <= 0)
      return {.status = 400, .body = "abandoned_after must be a duration, such as 30s.\n"};
  }
  monitor_->refresh(Monitor::For::report);
  return {.type = kJson, .body = to_json(monitor_->report(threshold))};
}

Response Endpoints::incident_list() {
  std::vector<std::map<std::string, std::string>> rows;
  if (!incidents_) return {.type = kJson, .body = to_json(rows)};
  auto earlier = std::exchange(listed_, {});
  for (const std::string& name : incidents_->names()) {
    auto& row = listed_[name] = std::move(earlier[name]);
    if (row.empty()) row = incidents_->summary(name);
    rows.push_back(row);
  }
  return {.type = kJson, .body = to_json(rows)};
}

Response Endpoints::incident(std::string_view name) const {
  if (name.ends_with(".json")) name.remove_suffix(std::string_view(".json").size());
  try {
    if (incidents_) return {.type = kJson, .body = to_json(incidents_->load(std::string(name)))};
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reason would show the agent's paths
  }
  return {.status = 404, .body = "No such incident.\n"};
}

Response Endpoints::operator()(const Request& request) {
  const std::string& path = request.path;
  try {
    if (path == "/-/healthy") return {.body = "Healthy.\n"};
    if (path == "/") return {.type = "text/html; charset=utf-8", .body = page_html};
    if (path == "/runbook") return {.type = "text/html; charset=utf-8", .body = runbook_html};
    if (path == "/page.css") return {.type = "text/css; charset=utf-8", .body = page_css};
    if (path == "/page.js") return {.type = "text/javascript; charset=utf-8", .body = page_js};
    if (path == "/report.json") return report(request);
    if (path == "/incidents.json") return incident_list();
    if (path.starts_with(kIncidentPath)) return incident(std::string_view(path).substr(kIncidentPath.size()));
    if (path != "/metrics") return {.status = 404, .body = "Not found.\n"};
    monitor_->refresh(Monitor::For::metrics);
    return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = monitor_->metrics()};
  } catch (const Error& error) {
    return {.status = 500, .body = std::string(error.what()) + '\n'};
  }
}

}  // namespace leasewatch
