#include "agent/util/syscall_filter.h"

#include <gtest/gtest.h>

namespace leasewatch {
namespace {

Filtered under(const std::string& filter, const std::string& error = "2147483646") {
  return memfd_under_unit("SystemCallFilter=" + filter + "\nSystemCallErrorNumber=" + error + "\nLoadState=loaded\n");
}

TEST(SyscallFilter, ReadsListsThatDenyAndListsThatAllow) {
  EXPECT_EQ(under("~memfd_create"), Filtered::killed);
  EXPECT_EQ(under("~ipc memfd_create mq_open", "0"), Filtered::killed);
  EXPECT_EQ(under("~memfd_create", "1"), Filtered::refused);
  EXPECT_EQ(under("~memfd_create:EPERM"), Filtered::refused);
  EXPECT_EQ(under("~memfd_create:kill", "1"), Filtered::killed);
  EXPECT_EQ(under("~memfd_secret"), Filtered::allowed);
  EXPECT_EQ(under("~"), Filtered::allowed);
  EXPECT_EQ(under(""), Filtered::allowed);
  EXPECT_EQ(under("read memfd_create write"), Filtered::allowed);
  EXPECT_EQ(under("read write"), Filtered::killed);
  EXPECT_EQ(under("read write", "1"), Filtered::refused);
}

TEST(SyscallFilter, KnowsNothingWithoutTheUnit) {
  EXPECT_EQ(memfd_under_unit(""), Filtered::unknown);
  EXPECT_EQ(memfd_under_unit("SystemCallFilter=~\nLoadState=not-found\n"), Filtered::unknown);
}

}  // namespace
}  // namespace leasewatch
