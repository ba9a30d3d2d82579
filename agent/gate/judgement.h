#pragma once

// What the gate makes of a report. The exit status, the closing lines, JUnit and SARIF only show it.

#include "agent/model/report.h"

namespace leasewatch {

inline constexpr int kExitFinding = 3;
inline constexpr int kExitBlind = 4;

// What --fail-on names.
struct GateRules {
  std::vector<Kind> kinds;
  bool unseen = false;  // a pool that leasewatch cannot watch

  bool empty() const { return kinds.empty() && !unseen; }
  bool fails_on(const Finding& finding) const;
};

struct Judgement {
  GateRules rules;
  std::vector<std::string> blind;      // why the gate cannot pass: what was not seen, and what to do about it
  std::vector<std::string> unchecked;  // what was not seen, and that it lets by
  std::vector<Finding> gone;           // in the baseline, and not in the report
  int status = 0;
};

Judgement judge(const Report& report, const GateRules& rules, std::vector<Finding> gone);

// What follows the report on standard error.
std::string closing_lines(const Report& report, const Judgement& judgement);

}  // namespace leasewatch
