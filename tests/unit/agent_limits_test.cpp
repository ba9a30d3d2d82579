// The agent's own limits, and one past each.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "agent/diagnose/diagnose.h"
#include "agent/monitor/incident_store.h"
#include "agent/monitor/pace.h"
#include "agent/tables/handoff.h"
#include "agent/tables/table_search.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(AgentLimit, CostlyTableGetsATenthOfTheTime) {
  Pace pace;
  pace.charge(5000, 100);
  EXPECT_TRUE(pace.is_due(5000));
  pace.charge(5000, 101);
  EXPECT_FALSE(pace.is_due(6009));
  EXPECT_TRUE(pace.is_due(6010));
  pace.charge(6010, 1);
  EXPECT_TRUE(pace.is_due(6010));
}

// More descriptors than mappings, and then a table.
class CrowdedProcess : public testing::Test {
 protected:
  void SetUp() override {
    for (Fd& file : crowd_) file = Fd(open("/dev/null", O_RDONLY | O_CLOEXEC));
    table_ = Fd(memfd_create(table::kMemfdName, MFD_CLOEXEC));
    const TableSearch whole = search_for_table(getpid());
    ASSERT_TRUE(whole.table);
    needed_ = whole.links;
    ASSERT_GT(needed_, crowd_.size());
  }

  std::array<Fd, 500> crowd_;
  Fd table_;
  size_t needed_ = 0;
};

TEST_F(CrowdedProcess, IsSearchedUpToTheLimitAndNoFurther) {
  EXPECT_TRUE(search_for_table(getpid(), needed_).table);
  EXPECT_FALSE(search_for_table(getpid(), needed_ - 1).table);
}

TEST_F(CrowdedProcess, ShowsItsTableAmongItsMappings) {
  void* mapping = mmap(nullptr, 1, PROT_READ, MAP_SHARED, table_.get(), 0);
  const FoundTable found = search_for_table(getpid(), needed_ - 1).table.value_or(FoundTable{});
  munmap(mapping, 1);
  // Which of the two depends on the capabilities that the test has.
  EXPECT_TRUE(found.file || found.why_no_file.starts_with("it has too many descriptors"));
}

TEST(AgentLimit, ReportToOpen) {
  constexpr off_t kLimit = off_t{256} << 20;
  const Fd file(memfd_create("report", MFD_CLOEXEC));
  const auto load = [&] { load_report(path_of(file)); };
  ASSERT_EQ(ftruncate(file.get(), kLimit), 0);
  EXPECT_THAT(load, ThrowsMessage<Error>(HasSubstr("is not a report")));
  ASSERT_EQ(ftruncate(file.get(), kLimit + 1), 0);
  EXPECT_THAT(load, ThrowsMessage<Error>(HasSubstr("File too large")));
}

TEST(AgentLimit, HolderGroups) {
  const auto dropped_of = [](size_t groups) {
    Report report{.routes = {{.holders = std::vector<LeaseGroup>(groups)}}};
    bound_detail(report);
    EXPECT_EQ(report.routes.at(0).holders.size() + report.dropped["report_detail"], groups);
    return report.dropped["report_detail"];
  };
  constexpr size_t kFit = (size_t{8} << 20) / 300;
  EXPECT_EQ(dropped_of(kFit), 0);
  EXPECT_EQ(dropped_of(kFit + 1), 1);
}

TEST(AgentLimit, SilentSendersDoNotCrowdOutAShim) {
  Handoff handoff;
  sockaddr_un address{};
  socklen_t length = sizeof address;
  ASSERT_EQ(getsockname(handoff.listener(), reinterpret_cast<sockaddr*>(&address), &length), 0);
  std::array<Fd, 257> senders;
  for (Fd& sender : senders) {
    sender = Fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    ASSERT_EQ(connect(sender.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
    ASSERT_TRUE(handoff.receive().empty());
  }
  const std::string message = handoff.address().substr(handoff.address().find(':') + 1) + char{ENOMEM};
  EXPECT_EQ(send(senders.front().get(), message.data(), message.size(), MSG_NOSIGNAL), -1);
  send(senders.back().get(), message.data(), message.size(), MSG_NOSIGNAL);
  EXPECT_EQ(handoff.receive().at(0).why_no_file, refusal(ENOMEM));
}

}  // namespace
}  // namespace leasewatch
