#include "agent/util/proc.h"

#include <gmock/gmock.h>

#include "agent/tables/table_search.h"
#include "shim/recorder/table_file.h"

namespace leasewatch {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Proc, StatusFieldIsNotTakenFromTheProcesssName) {
  constexpr std::string_view kStatus = "Name:\tUid: 0 0 0 0\nUid:\t1\t2\t3\t4\nGroups:\t \nSigCgt:\t00000000000000f4\n";
  EXPECT_THAT(status_numbers(kStatus, "Uid"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(status_numbers(kStatus, "SigCgt", 16), ElementsAre(0xf4));
  EXPECT_THAT(status_numbers(kStatus, "Groups"), IsEmpty());
  EXPECT_THAT(status_numbers(kStatus, "NSpid"), IsEmpty());
}

TEST(Proc, VariableIsFoundByItsWholeName) {
  constexpr std::string_view kEnvironment = "MY_PATH=a\0PATHS=b\0PATH=c=d\0LAST=e"sv;
  EXPECT_EQ(variable_in(kEnvironment, "PATH"), "c=d");
  EXPECT_EQ(variable_in(kEnvironment, "LAST"), "e");
  EXPECT_EQ(variable_in(kEnvironment, "PAT"), "");
}

TEST(Notice, ShowsTheLatestErrorAndLeavesNoTimerBehind) {
  shim::Notice notice;
  for (const int error : {EPERM, EMFILE, EMFILE, 0}) {
    notice.show(error);
    EXPECT_EQ(notice_of(getpid()), error);
  }
  EXPECT_EQ(read_proc(getpid(), "timers"), "");
}

}  // namespace
}  // namespace leasewatch
