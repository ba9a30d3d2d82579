#include "agent/symbols/elf_module.h"

#include <fcntl.h>
#include <gtest/gtest.h>

namespace leasewatch {
namespace {

TEST(ElfModule, IsSharedByThoseWhoOpenTheSameFile) {
  const auto module_of = [](const char* path) { return ElfModule::shared(Fd(open(path, O_RDONLY | O_CLOEXEC))); };
  const std::shared_ptr<ElfModule> own = module_of("/proc/self/exe");
  EXPECT_EQ(module_of("/proc/self/exe"), own);
  EXPECT_NE(module_of("/bin/sh"), own);
  EXPECT_EQ(own.use_count(), 1);
}

}  // namespace
}  // namespace leasewatch
