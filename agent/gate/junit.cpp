#include "agent/gate/junit.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "agent/gate/baseline.h"
#include "agent/model/verdicts.h"
#include "agent/render/text.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

class Suite {
 public:
  Suite() : suite_(document_.append_child("testsuites").append_child("testsuite")) {
    suite_.append_attribute("name") = "leasewatch";
  }

  // CI servers follow a case from run to run by its names, and merge those whose names are equal.
  pugi::xml_node add_case(std::string_view group, std::string name) {
    const std::string class_name = fmt::format("leasewatch.{}", group);
    if (const int number = ++uses_[{class_name, name}]; number > 1) name += fmt::format(" ({})", number);
    pugi::xml_node test = suite_.append_child("testcase");
    test.append_attribute("classname") = class_name.c_str();
    test.append_attribute("name") = name.c_str();
    return test;
  }

  std::string finish() {
    for (const auto& [total, path] : {std::pair{"tests", "testcase"},
                                      {"failures", "testcase/failure"},
                                      {"errors", "testcase/error"},
                                      {"skipped", "testcase/skipped"}}) {
      suite_.append_attribute(total) = suite_.select_nodes(path).size();
    }
    std::ostringstream text;
    document_.save(text, "  ");
    // A report's text is printable, but XML forbids these two characters as well.
    return boost::replace_all_copy(boost::replace_all_copy(text.str(), "\ufffe", "\\ufffe"), "\uffff", "\\uffff");
  }

 private:
  pugi::xml_document document_;
  pugi::xml_node suite_;
  std::map<std::pair<std::string, std::string>, int> uses_;
};

void add_result(pugi::xml_node test, const char* element, const std::string& message, const std::string& detail) {
  pugi::xml_node result = test.append_child(element);
  result.append_attribute("message") = message.c_str();
  result.text() = detail.c_str();
}

void add_finding(Suite& suite, const Finding& finding, const GateRules& rules, const Sources& sources) {
  pugi::xml_node test = suite.add_case(kKindNames[finding.kind], lasting_place(finding));
  std::string detail = to_text(finding_lines(finding, {.stacks = true}), {});
  if (const std::optional<std::string> path = finding.site ? sources.path_of(*finding.site) : std::nullopt)
    detail.insert(0, fmt::format("{}:{}\n", printable(*path), finding.site->line));
  if (rules.fails_on(finding)) {
    add_result(test, "failure", title_of(finding), detail);
  } else {
    add_result(test, "skipped", finding.known ? "Known from the baseline" : "Not named in --fail-on", detail);
  }
}

}  // namespace

std::string to_junit(const Report& report, const Judgement& judgement, const Sources& sources) {
  Suite suite;
  pugi::xml_node sight = suite.add_case("gate", "leases were checked");
  if (judgement.rules.empty()) add_result(sight, "skipped", "--fail-on was not given", "");
  if (!judgement.blind.empty())
    add_result(sight, "error", "The gate cannot tell", fmt::to_string(fmt::join(judgement.blind, "\n")));
  for (const std::string& pool : judgement.unchecked)
    add_result(suite.add_case("gate", "unseen"), "skipped", "Not checked by the gate", pool);
  for (const Finding& finding : report.findings) add_finding(suite, finding, judgement.rules, sources);
  for (const Finding& finding : judgement.gone) {
    suite.add_case(kKindNames[finding.kind], lasting_place(finding)).append_child("system-out").text() =
        "Gone since the baseline.";
  }
  return suite.finish();
}

}  // namespace leasewatch
