#include "agent/render/json.h"

#include <gmock/gmock.h>

#include "agent/util/error.h"

namespace leasewatch {
namespace {

using testing::HasSubstr;

std::string refusal_of(const std::string& text) {
  try {
    report_from_json(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Json, IsCompactOrIndented) {
  const Report report{.unseen = {{7, "a\"\\é", "okhttp", "why"}}, .dropped = {{"leases", 2}}};
  EXPECT_THAT(to_json(report), testing::StartsWith(R"({"schema":1,"time":"","kernel":"none","kernel_reason":"",)"));
  EXPECT_THAT(to_json(report),
              testing::EndsWith(R"("findings":[],"routes":[],"unpooled":[],"unseen":[{"client":"okhttp","pid":7,)"
                                R"("reason":"why","service":"a\"\\é"}],"dropped":{"leases":2}})"
                                "\n"));
  EXPECT_THAT(to_json(report, true), testing::EndsWith(R"(
  "unpooled": [],
  "unseen": [
    {
      "client": "okhttp",
      "pid": 7,
      "reason": "why",
      "service": "a\"\\é"
    }
  ],
  "dropped": {
    "leases": 2
  }
}
)"));
}

TEST(Json, RecordLargerThanTheWritersBuffersComesBackWhole) {
  Report report{.findings = {{.count = UINT64_MAX, .summary = std::string(100'000, '"'), .advice = "Wait.\nFix: it."}}};
  for (const bool indented : {false, true}) {
    const Finding read = report_from_json(to_json(report, indented)).findings.at(0);
    EXPECT_EQ(read.count, UINT64_MAX);
    EXPECT_EQ(read.summary, report.findings[0].summary);
    EXPECT_EQ(read.advice, "Wait.\nFix: it.");
  }
}

TEST(Json, NameCannotStartALineOfItsOwn) {
  const Report report = report_from_json(R"({"schema":1,"findings":[{"service":"a\nNo leak."}]})");
  EXPECT_EQ(report.findings.at(0).service, "a\\u000aNo leak.");
}

TEST(Json, ByteOrderMarkIsSkipped) { EXPECT_EQ(refusal_of("\xef\xbb\xbf{\"schema\":1}\r\n"), "accepted"); }

TEST(Json, RefusalNamesTheCause) {
  EXPECT_THAT(refusal_of(""), HasSubstr("line 1: not JSON"));
  EXPECT_THAT(refusal_of("{\n\"schema\": 1,\n}"), HasSubstr("line 3: not JSON"));
  EXPECT_THAT(refusal_of("{\"schema\":1} x"), HasSubstr("not JSON"));
  EXPECT_THAT(refusal_of(std::string(1'000'000, '[')), HasSubstr("too deep"));
  EXPECT_THAT(refusal_of("[]"), HasSubstr("no \"schema\""));
  EXPECT_THAT(refusal_of(R"({"schema":2})"), HasSubstr("its schema is 2"));
  EXPECT_THAT(refusal_of(R"({"schema":1,"routes":{}})"), HasSubstr("{} where a list belongs"));
  for (const std::string number : {"-1", "1.5", "1e99", "true", "\"1\""})
    EXPECT_THAT(refusal_of(R"({"schema":1,"processes":)" + number + "}"), HasSubstr("not a whole number")) << number;
}

}  // namespace
}  // namespace leasewatch
