#include <fmt/core.h>

#include "agent/commands/report_source.h"
#include "agent/monitor/incident_store.h"
#include "agent/render/json.h"
#include "agent/util/error.h"

namespace leasewatch {
namespace {

std::string list_incidents(const ReportOptions& options) {
  const IncidentStore store(options.state_directory);
  std::vector<IncidentSummary> rows;
  std::vector<Line> lines;
  for (const std::string& name : store.names()) {
    rows.push_back(store.summary(name));
    lines.push_back({0, {{name, Style::strong}, {"  " + rows.back().title}}});
  }
  if (lines.empty()) lines.push_back({0, {{"No saved incident."}}});
  return options.json ? to_json(rows) : to_text(lines, terminal_on(STDOUT_FILENO));
}

Report load_incident(const ReportOptions& options) {
  if (options.show.find_first_of("/.") != std::string::npos) return load_report(options.show);
  const IncidentStore store(options.state_directory);
  if (options.show != "latest") return store.load(options.show);
  const std::vector<std::string> names = store.names();
  if (names.empty()) throw Error("there is no saved incident");
  return store.load(names.front());
}

Report present_report(const SourceOptions& source) {
  Report report = ReportSource(source).fetch();
  if (report.processes == 0 && !source.scope.pids.empty()) {
    throw Error(fmt::format("process {} has no lease table: it runs without the shim, or has not used a pool yet",
                            source.scope.pids.front()));
  }
  return report;
}

std::string show(const ReportOptions& options) {
  const Report report = options.show.empty() ? present_report(options.source) : load_incident(options);
  if (options.json) return to_json(report, true);
  std::vector<Line> lines = report_lines(report, {options.verbose, options.verbose});
  if (!options.show.empty()) lines.insert(lines.begin(), {{0, {{"As saved at " + report.time, Style::faint}}}, {}});
  return to_text(lines, terminal_on(STDOUT_FILENO));
}

}  // namespace

int report_command(const ReportOptions& options) {
  if (!write_all(STDOUT_FILENO, options.list ? list_incidents(options) : show(options)))
    throw system_error("cannot write the report");
  return 0;
}

}  // namespace leasewatch
