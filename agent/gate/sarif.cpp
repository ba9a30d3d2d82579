#include "agent/gate/sarif.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <set>

#include "agent/gate/baseline.h"
#include "agent/model/verdicts.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

using boost::json::array;
using boost::json::object;

constexpr std::string_view kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

object message(std::string_view text) { return {{"text", text}}; }

// GitHub refuses a whole file for one result with no artifact, so one with no file points at the repository.
object location_of(const Finding& finding, const Sources& sources) {
  const Location site = finding.site.value_or(Location{});
  const std::optional<std::string> path = sources.path_of(site);
  const std::string file = path.value_or(site.file.empty() ? "." : site.file);
  object artifact{{"uri", boost::urls::encode(file, boost::urls::unreserved_chars + '/')}};
  if (path) artifact["uriBaseId"] = "%SRCROOT%";
  object physical{{"artifactLocation", std::move(artifact)}};
  if (site.line != 0) physical["region"] = object{{"startLine", site.line}};
  object location{{"physicalLocation", std::move(physical)}};
  if (finding.site)
    location["logicalLocations"] = array{object{{"fullyQualifiedName", site.function}, {"kind", "function"}}};
  return location;
}

std::string_view level_of(const Finding& finding, const GateRules& rules) {
  if (rules.fails_on(finding)) return "error";
  return finding.known || is_risk(finding) ? "note" : "warning";
}

object result_of(const Finding& finding, const GateRules& rules, const Sources& sources) {
  const std::string tests = finding.tests.empty() ? "" : fmt::format(" In tests: {}.", listed(finding.tests));
  object result{
      {"ruleId", kKindNames[finding.kind]},
      {"level", level_of(finding, rules)},
      {"message", message(fmt::format("{}. {}{}\n{}", title_of(finding), finding.summary, tests, finding.advice))},
      {"locations", array{location_of(finding, sources)}},
      {"partialFingerprints", object{{"leasewatch/v1", fingerprint(finding)}}}};
  if (finding.known)
    result["suppressions"] = array{object{{"kind", "external"}, {"justification", "Known from the baseline."}}};
  return result;
}

object invocation_of(const Judgement& judgement) {
  array notices;
  for (const std::string& reason : judgement.blind)
    notices.push_back(object{{"level", "error"}, {"message", message(reason)}});
  for (const std::string& pool : judgement.unchecked)
    notices.push_back(object{{"level", "warning"}, {"message", message("Not checked by the gate: " + pool)}});
  return {{"executionSuccessful", judgement.blind.empty()}, {"toolExecutionNotifications", std::move(notices)}};
}

}  // namespace

std::string to_sarif(const Report& report, const Judgement& judgement, const Sources& sources) {
  array results;
  array rules;
  std::set<Kind> kinds;
  for (const Finding& finding : report.findings) {
    results.push_back(result_of(finding, judgement.rules, sources));
    const std::string_view kind = kKindNames[finding.kind];
    if (kinds.insert(finding.kind).second)
      rules.push_back(object{{"id", kind}, {"shortDescription", message(fmt::format("Connection pool: {}", kind))}});
  }
  const object driver{{"name", "leasewatch"}, {"version", LEASEWATCH_VERSION}, {"rules", std::move(rules)}};
  const object run{{"tool", object{{"driver", driver}}},
                   {"invocations", array{invocation_of(judgement)}},
                   {"results", std::move(results)}};
  return serialize(object{{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", array{run}}}) + '\n';
}

}  // namespace leasewatch
