#include "agent/gate/gate.h"

#include <fmt/core.h>

#include "agent/gate/baseline.h"
#include "agent/gate/junit.h"
#include "agent/gate/sarif.h"
#include "agent/model/verdicts.h"
#include "agent/monitor/incident_store.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

std::vector<Finding> load_baseline(const std::string& path) {
  if (path.empty()) throw Error("--baseline: the file's name is empty", kExitUsage);
  try {
    return load_report(path).findings;
  } catch (const Error& error) {
    throw Error(fmt::format("--baseline: {} (a baseline is a file that --report wrote)", error.what()), kExitUsage);
  }
}

// --report may name the baseline, which renews it. Any other pair would lose a file.
void refuse_shared_files(const GateOptions& options) {
  using Flag = std::pair<std::string_view, std::string>;
  const Flag baseline{"--baseline", options.baseline_path.value_or("")};
  const Flag report{"--report", options.report_path};
  const Flag junit{"--junit", options.junit_path};
  const Flag sarif{"--sarif", options.sarif_path};
  for (const auto& [one, other] :
       {std::pair{baseline, junit}, {baseline, sarif}, {report, junit}, {report, sarif}, {junit, sarif}}) {
    std::error_code not_given;
    if (!one.second.starts_with("/dev/std") && fs::is_regular_file(one.second, not_given) &&
        fs::equivalent(one.second, other.second, not_given)) {
      throw Error(fmt::format("{} and {} name the same file, {}", one.first, other.first, printable(one.second)),
                  kExitUsage);
    }
  }
}

}  // namespace

Gate::Gate(GateOptions options) : rules_(std::move(options.rules)) {
  if (options.baseline_path) baseline_ = load_baseline(*options.baseline_path);
  if (!options.report_path.empty()) json_.emplace(options.report_path);
  if (!options.junit_path.empty()) junit_.emplace(options.junit_path);
  if (!options.sarif_path.empty()) sarif_.emplace(options.sarif_path);
  refuse_shared_files(options);
}

int Gate::conclude(Report report, int command_status) {
  std::vector<Finding> gone = compare_with_baseline(report.findings, baseline_);
  make_verdicts(report);
  Judgement judgement = judge(report, rules_, std::move(gone));
  // A finding that a broken or blind run did not meet may well be there still.
  if (command_status != 0 || !judgement.blind.empty()) judgement.gone.clear();
  write_all(STDERR_FILENO,
            to_text(report_lines(report, {}), terminal_on(STDERR_FILENO)) + closing_lines(report, judgement));

  int status = command_status != 0 ? command_status : judgement.status;
  // One file that cannot be written does not cost the others.
  const auto write = [&](OutputFile& file, const std::string& text) {
    try {
      file.write(text);
    } catch (const Error& error) {
      write_all(STDERR_FILENO, fmt::format("leasewatch: {}\n", error.what()));
      if (status == 0) status = kExitFailure;
    }
  };
  if (json_) write(*json_, to_json(report, true));
  if (!junit_ && !sarif_) return status;
  std::error_code removed;
  const Sources sources(fs::current_path(removed), report.findings);
  if (junit_) write(*junit_, to_junit(report, judgement, sources));
  if (sarif_) write(*sarif_, to_sarif(report, judgement, sources));
  return status;
}

}  // namespace leasewatch
