#include "agent/commands/reclaim.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <span>
#include <sstream>

#include "agent/commands/jvm_session.h"
#include "agent/util/error.h"
#include "shim/jvm/protocol.h"

namespace leasewatch {
namespace {

// Counts of leases, by the names in Cure.java.
using Answer = std::map<std::string, uint64_t>;

struct Reason {
  const char* name;
  std::string_view why;  // {} is "it" or "them"
};
constexpr std::array kUnproven{
    Reason{"reachable", "the service can still reach {}"},
    Reason{"unprovable", "a collection proves nothing about this kind of pool"},
    Reason{"unconfirmed", "the pool's own count could not be read, perhaps for a stuck lock"},
    Reason{"uncollected", "no collection took place"},
};
constexpr std::array kNotReturned{
    Reason{"closed", "the pool is closed"},
    Reason{"unsupported", "leasewatch knows no safe way to give {} back to this kind of pool"},
    Reason{"in_use", "a thread is using the connection behind the pool's back"},
    Reason{"stuck", "the pool or the connection did not answer within 5 s"},
    Reason{"failed", "the pool refused {}"},
};

std::string leases(uint64_t count) { return fmt::format("{} lease{}", count, count == 1 ? "" : "s"); }

Answer collect(const JvmSession& session, int pid, std::string_view request) {
  if (!session.is_watched()) {
    throw Error(
        fmt::format("process {0} is not watched, so nothing can be proven; run `leasewatch attach {0}` first", pid));
  }
  std::istringstream lines(
      session.ask(request, fmt::format("pausing process {} for one full garbage collection", pid)));
  Answer answer;
  for (std::string name; lines >> name;) lines >> answer[name];
  if (answer.empty()) {
    throw Error(fmt::format("process {} did not answer: it has loaded no pool, or its shim is an older one", pid));
  }
  if (answer["collected"] == 0) {
    tell_user("the JVM ignored the request to collect, as Epsilon does, and Shenandoah with -XX:+DisableExplicitGC");
  }
  tell_user(fmt::format("proven lost: {}", leases(answer["proven"])));
  return answer;
}

uint64_t list(Answer& answer, std::string_view what, std::span<const Reason> reasons) {
  uint64_t total = 0;
  for (const Reason& reason : reasons) {
    const uint64_t count = answer[reason.name];
    const std::string why = fmt::format(fmt::runtime(reason.why), count == 1 ? "it" : "them");
    if (count != 0) tell_user(fmt::format("{}: {}, because {}", what, leases(count), why));
    total += count;
  }
  return total;
}

}  // namespace

int prove_command(const ProofOptions& options) {
  const JvmSession session(options.pid, options.monitor);
  Answer answer = collect(session, options.pid, jvm::kProve);
  list(answer, "not proven", kUnproven);
  session.print_report();
  return answer["collected"] != 0 ? 0 : kExitFailure;
}

int reclaim_command(const ProofOptions& options) {
  const JvmSession session(options.pid, options.monitor);
  Answer answer = collect(session, options.pid, jvm::kReclaim);
  tell_user(fmt::format("reclaimed: {}", leases(answer["reclaimed"])));
  const uint64_t still_lost = list(answer, "still lost", kNotReturned) - answer["closed"];
  list(answer, "left alone", kUnproven);
  session.print_report();
  return answer["collected"] != 0 && still_lost == 0 ? 0 : kExitFailure;
}

}  // namespace leasewatch
