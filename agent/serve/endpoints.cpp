#include "agent/serve/endpoints.h"

#include "agent/render/json.h"
#include "agent/serve/page_files.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"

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
  std::vector<IncidentSummary> rows;
  if (!incidents_) return {.type = kJson, .body = to_json(rows)};
  auto earlier = std::exchange(listed_, {});
  for (const std::string& name : incidents_->names()) {
    auto& row = listed_[name] = std::move(earlier[name]);
    if (row.name.empty()) row = incidents_->summary(name);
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
  return {.status = 404, .body = "There is no such incident. It may have been deleted to make room for newer ones.\n"};
}

Response Endpoints::operator()(const Request& request) {
  const std::string& path = request.path;
  try {
    if (path == "/-/healthy") return {.body = "Healthy.\n"};
    if (std::optional<Response> file = page_file(path)) return std::move(*file);
    if (path == "/shim-path") return {.body = shim_path_};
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
