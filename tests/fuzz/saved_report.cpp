// A saved incident that someone has edited, shown in every way, and used as a gate's baseline.

#include <pugixml.hpp>

#include "agent/gate/baseline.h"
#include "agent/gate/junit.h"
#include "agent/gate/sarif.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/util/error.h"

namespace leasewatch {
namespace {

// A report is wholly known to itself, and wholly gone from an empty one.
void use_as_baseline(const Report& baseline) {
  const GateRules rules{.kinds = {Kind::leaked, Kind::abandoned}};
  static const Sources kNoSources("/", {});
  for (Report report : {baseline, Report{}}) {
    const Judgement judgement = judge(report, rules, compare_with_baseline(report.findings, baseline.findings));
    if (judgement.gone.empty() != (report.findings.size() == baseline.findings.size())) std::abort();
    for (const Finding& finding : report.findings) {
      if (rules.fails_on(finding)) std::abort();
    }
    if (closing_lines(report, judgement).find('\x1b') != std::string::npos) std::abort();
    if (!pugi::xml_document().load_string(to_junit(report, judgement, kNoSources).c_str())) std::abort();
    to_sarif(report, judgement, kNoSources);
  }
}

}  // namespace
}  // namespace leasewatch

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  Report report;
  try {
    report = report_from_json({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  if (to_text(report_lines(report, {true, true, 80}), {.width = 80}).find('\x1b') != std::string::npos) std::abort();
  const std::string json = to_json(report);
  if (to_json(report_from_json(json)) != json) std::abort();
  use_as_baseline(report);
  return 0;
}
