#include "agent/gate/baseline.h"

#include <fmt/core.h>

#include <regex>
#include <set>

namespace leasewatch {
namespace {

// Compilers number lambdas through the whole class, so one that is added anywhere renames the others: lambda$fetch$3 in
// Java, fetch$lambda$3 in Kotlin and $anonfun$fetch$3 in Scala.
std::string without_lambda_numbers(const std::string& function) {
  static const std::regex kNumber(R"(\$\d+(?=\$|$))");
  const size_t method = function.rfind('.') + 1;
  const std::string name = function.substr(method);
  if (name.find("lambda$") == std::string::npos && name.find("$anonfun$") == std::string::npos) return function;
  return function.substr(0, method) + std::regex_replace(name, kNumber, "");
}

std::string without_ports(const std::string& route) {
  static const std::regex kPort(R"(:\d{1,5}(?=[/,; ]|$))");
  return std::regex_replace(route, kPort, "");
}

}  // namespace

std::string lasting_place(const Finding& finding) {
  if (finding.site) return without_lambda_numbers(finding.site->function);
  return fmt::format("{} -> {}", without_lambda_numbers(finding.pool), without_ports(finding.route));
}

std::string fingerprint(const Finding& finding) {
  // Which of the two a lost lease becomes depends on when the collector ran.
  const Kind kind = finding.kind == Kind::abandoned ? Kind::leaked : finding.kind;
  return fmt::format("{} {}", kKindNames[kind], lasting_place(finding));
}

std::vector<Finding> compare_with_baseline(std::vector<Finding>& findings, const std::vector<Finding>& baseline) {
  std::set<std::string> earlier;
  for (const Finding& finding : baseline) earlier.insert(fingerprint(finding));
  std::set<std::string> accounted_for;
  for (Finding& finding : findings) finding.known = earlier.contains(*accounted_for.insert(fingerprint(finding)).first);
  std::vector<Finding> gone;
  for (const Finding& finding : baseline) {
    if (accounted_for.insert(fingerprint(finding)).second) gone.push_back(finding);
  }
  return gone;
}

}  // namespace leasewatch
