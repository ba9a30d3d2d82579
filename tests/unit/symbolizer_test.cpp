#include "agent/symbols/symbolizer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "agent/symbols/elf_module.h"
#include "agent/util/proc.h"

[[gnu::noinline]] static int a_function_to_name(int value) { return value * getpid(); }

namespace leasewatch {
namespace {

class Naming : public testing::Test {
 protected:
  static Symbolizer of_this_process(Millis give_up_after_ms = 60'000) {
    static const Fd pidfd = open_pidfd(getpid());
    return Symbolizer({getpid(), pidfd}, give_up_after_ms);
  }

  static uint32_t offset_of_function() {
    Dl_info module{};
    auto* address = reinterpret_cast<char*>(a_function_to_name);
    dladdr(address, &module);
    return static_cast<uint32_t>(address - static_cast<char*>(module.dli_fbase));
  }

  const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  const std::string build_id = ElfModule(Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC))).build_id();
  const uint32_t offset = offset_of_function();
  Millis patience_ms = 60'000;
};

TEST_F(Naming, IsDoneOnceForAllProcessesThatRunAFile) {
  Symbolizer first = of_this_process();
  EXPECT_EQ(first.locate(path, build_id, offset), nullptr);
  ASSERT_TRUE(first.catch_up(patience_ms));
  EXPECT_EQ(first.locate(path, build_id, offset)->at(0).function, "a_function_to_name");

  Symbolizer second = of_this_process();
  second.locate(path, build_id, offset);
  Millis none = 0;
  ASSERT_TRUE(second.catch_up(none));
  EXPECT_EQ(second.locate(path, build_id, offset)->at(0).function, "a_function_to_name");
}

TEST_F(Naming, ThatNeverEndsIsAwaitedWhilePatienceLastsAndThenGivenUp) {
  static bool jobs_hang = false;
  pthread_atfork(nullptr, nullptr, [] {
    if (jobs_hang) pause();
  });
  jobs_hang = true;
  Symbolizer impatient = of_this_process();
  impatient.locate(path, build_id, offset + 1);
  Millis little = 20;
  EXPECT_FALSE(impatient.catch_up(little));
  EXPECT_EQ(little, 0);
  EXPECT_EQ(impatient.locate(path, build_id, offset + 1), nullptr);

  Symbolizer resigned = of_this_process(20);
  resigned.locate(path, build_id, offset + 1);
  EXPECT_TRUE(resigned.catch_up(patience_ms));
  EXPECT_TRUE(resigned.locate(path, build_id, offset + 1)->empty());
  EXPECT_TRUE(resigned.locate(path, build_id, offset + 2)->empty());
  jobs_hang = false;

  impatient = of_this_process();
  ModuleNames::tidy();
}

TEST_F(Naming, StopsJustPastTheLimitsOnModulesAndFrames) {
  Symbolizer modules = of_this_process();
  for (int module = 0; module < 128; ++module) ASSERT_EQ(modules.locate("/" + std::to_string(module), "", 1), nullptr);
  EXPECT_TRUE(modules.locate(path, build_id, offset)->empty());

  Symbolizer frames = of_this_process();
  for (uint32_t at = 0; at < ModuleNames::kMostAddresses; ++at) ASSERT_EQ(frames.locate("/none", "", at), nullptr);
  EXPECT_TRUE(frames.locate(path, build_id, offset)->empty());
}

}  // namespace
}  // namespace leasewatch
