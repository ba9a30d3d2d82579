#include "agent/monitor/incident_store.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "agent/model/verdicts.h"
#include "agent/render/json.h"
#include "agent/util/error.h"
#include "agent/util/fd.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "incident-";
constexpr size_t kLargestReport = size_t{256} << 20;

bool is_incident_name(std::string_view name) {
  return name.starts_with(kPrefix) && name.find_first_not_of("0123456789TZ-", kPrefix.size()) == std::string_view::npos;
}

// Names sort by age, also within one second and when the clock steps back.
std::string name_after(const std::string& newest, std::string time) {
  std::erase_if(time, [](char letter) { return letter == ':' || letter == '-'; });
  std::string name = std::string(kPrefix) + time;
  if (name > newest) return name;
  const size_t mark = std::min(newest.find('-', kPrefix.size()), newest.size());
  int repeat = 1;
  if (mark < newest.size()) std::from_chars(&newest[mark + 1], newest.data() + newest.size(), repeat);
  return fmt::format("{}-{:05}", newest.substr(0, mark), int64_t{repeat} + 1);
}

// Both lists are worst first, so the halves that go matter least.
std::string to_bounded_json(Report& report) {
  for (;;) {
    make_verdicts(report);
    std::string json = to_json(report);
    if (json.size() <= IncidentStore::kLargestFile) return json;
    const auto halve = [&](auto& list, const char* what) {
      report.dropped[what] += static_cast<int64_t>(list.size() - list.size() / 2);
      list.resize(list.size() / 2);
    };
    const size_t longest = std::max({report.routes.size(), report.findings.size(), report.unseen.size(),
                                     report.saved_for.size(), report.unpooled.size()});
    if (longest == report.saved_for.size()) {
      report.saved_for.resize(longest / 2);
    } else if (longest == report.unpooled.size()) {
      halve(report.unpooled, "saved_unpooled");
    } else if (longest == report.routes.size()) {
      halve(report.routes, "saved_routes");
    } else if (longest == report.findings.size()) {
      halve(report.findings, "saved_findings");
    } else {
      halve(report.unseen, "saved_unseen");
    }
  }
}

// Release 0.1.0 did not record why it saved, so any finding of the report may have been the reason.
std::vector<News> causes_of(const Report& report) {
  std::vector<News> causes = report.saved_for;
  if (!causes.empty()) return causes;
  for (const Finding& finding : report.findings) {
    if (finding.active && !is_risk(finding))
      causes.push_back({finding.service, finding.pool, finding.route, title_of(finding)});
  }
  return causes;
}

IncidentSummary summary_of(const std::string& name, const Report& report) {
  constexpr size_t kMostCausesListed = 50;
  std::vector<News> causes = causes_of(report);
  std::string title = causes.empty() ? report.verdict.summary : causes.front().text;
  if (causes.size() > 1) title += fmt::format(" (and {} more)", causes.size() - 1);
  causes.resize(std::min(causes.size(), kMostCausesListed));
  return {name, report.time, std::move(title), std::move(causes)};
}

}  // namespace

void IncidentStore::prepare() const {
  std::error_code error;
  fs::create_directories(directory_, error);
  if (error || access(directory_.c_str(), W_OK | X_OK) != 0) {
    throw system_error(fmt::format("cannot write to the state directory {}", printable(directory_.string())),
                       kExitUsage, error ? error.value() : errno);
  }
}

std::vector<std::string> IncidentStore::names() const {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(directory_, error); entry != fs::directory_iterator(); entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() == ".json" && is_incident_name(path.stem().string())) names.push_back(path.stem());
  }
  if (error)
    throw system_error(fmt::format("cannot read the state directory {}", printable(directory_.string())), kExitFailure,
                       error.value());
  std::ranges::sort(names, std::greater{});
  return names;
}

void IncidentStore::make_room() const {
  size_t files = 0;
  uintmax_t bytes = 0;
  for (const std::string& name : names()) {
    std::error_code error;
    const uintmax_t size = fs::file_size(path_of(name), error);
    bytes += error ? 0 : size;
    if (++files > kMostFiles || bytes > kMostBytes) fs::remove(path_of(name), error);
  }
}

std::string IncidentStore::save(Report report) const {
  const std::string json = to_bounded_json(report);
  const std::vector<std::string> earlier = names();
  std::string name = name_after(earlier.empty() ? "" : earlier.front(), report.time);

  const fs::path draft = directory_ / ".draft";
  unlink(draft.c_str());
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640));
  if (!file || !write_all(file.get(), json) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), path_of(name).c_str()) != 0) {
    const int number = errno;
    unlink(draft.c_str());
    throw system_error(fmt::format("cannot save an incident in {}", printable(directory_.string())), kExitFailure,
                       number);
  }
  make_room();
  return name;
}

Report IncidentStore::load(const std::string& name) const {
  if (!is_incident_name(name))
    throw Error(fmt::format("{} is not the name of an incident", printable(name)), kExitUsage);
  return load_report(path_of(name));
}

Report load_report(const fs::path& file) {
  const std::optional<std::string> text = read_file(file, kLargestReport);
  if (!text) throw system_error("cannot read " + printable(file.string()));
  try {
    return report_from_json(*text);
  } catch (const Error& error) {
    throw Error(fmt::format("{} is not a report: {}", printable(file.string()), error.what()));
  }
}

IncidentSummary IncidentStore::summary(const std::string& name) const {
  try {
    return summary_of(name, load(name));
  } catch (const Error&) {
    return {.name = name, .title = "cannot be read"};
  }
}

}  // namespace leasewatch
