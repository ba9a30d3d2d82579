#include "agent/util/confined_job.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "agent/util/proc.h"

namespace leasewatch {
namespace {

constexpr Millis kLongEnoughMs = 60'000;

TEST(ConfinedJob, KeepsWhatWasWrittenBeforeACrash) {
  const ConfinedJob job({}, [](int output) {
    write_all(output, "so far");
    raise(SIGSEGV);
  });
  EXPECT_EQ(job.output(kLongEnoughMs), "so far");
}

TEST(ConfinedJob, HasOnlyItsInputsAndItsShareOfMemory) {
  const Fd given(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Fd other(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const ConfinedJob job({given.get()}, [&](int output) {
    const auto can_have = [](size_t bytes) {
      return mmap(nullptr, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    };
    for (const bool fact :
         {fcntl(given.get(), F_GETFD) >= 0, fcntl(other.get(), F_GETFD) >= 0,
          can_have(ConfinedJob::kMostMemory + (8U << 20)), can_have(ConfinedJob::kMostMemory - (8U << 20))}) {
      write_all(output, fact ? "y" : "n");
    }
  });
  EXPECT_EQ(job.output(kLongEnoughMs), "ynny");
}

TEST(ConfinedJob, HasNoCapabilityAndCanGainNone) {
  const ConfinedJob job({}, [](int output) { write_all(output, read_proc(getpid(), "status")); });
  const std::string status = job.output(kLongEnoughMs).value_or("");
  for (const char* set : {"CapEff", "CapPrm", "CapInh", "CapAmb"})
    EXPECT_EQ(status_numbers(status, set, 16), std::vector<uint64_t>{0}) << set;
  EXPECT_EQ(status_numbers(status, "NoNewPrivs"), std::vector<uint64_t>{1});
}

TEST(ConfinedJob, OneThatNeverEndsKeepsNobodyWaitingAndIsEndedWithItsOwner) {
  EXPECT_EQ(ConfinedJob({}, [](int) { pause(); }).output(0), std::nullopt);
  int status = 0;
  EXPECT_TRUE(wait(&status) < 0 || WTERMSIG(status) == SIGKILL);
}

}  // namespace
}  // namespace leasewatch
