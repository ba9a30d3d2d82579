// Keeps one process's share of a report to a size that can be sent and read, whatever its table holds.

#include <algorithm>

#include "agent/diagnose/diagnose.h"
#include "agent/model/verdicts.h"

namespace leasewatch {
namespace {

// About what a frame and a group take in JSON besides their names.
constexpr size_t kFrameBytes = 40;
constexpr size_t kGroupBytes = 300;

size_t size_of(const Location& location) { return kFrameBytes + location.function.size() + location.file.size(); }

class Allowance {
 public:
  bool spend(size_t bytes) {
    left_ -= std::min(left_, bytes);
    return left_ != 0;
  }

  // Drops the stack unless it fits, and says whether it did.
  bool drop_unless_fits(Stack& stack) {
    const Frame* frame = stack.get();
    while (frame != nullptr && spend(size_of(frame->location))) frame = frame->caller.get();
    if (frame != nullptr) stack = nullptr;
    return frame != nullptr;
  }

 private:
  size_t left_ = kDetailBytes;
};

}  // namespace

void bound_detail(Report& report) {
  sort_worst_first(report);
  Allowance stacks;
  Allowance groups;
  int64_t dropped = 0;
  for (Finding& finding : report.findings) {
    dropped += int{stacks.drop_unless_fits(finding.stack)} + int{stacks.drop_unless_fits(finding.waiter_stack)} +
               int{stacks.drop_unless_fits(finding.busy_stack)};
  }
  for (RouteReport& route : report.routes) {
    for (std::vector<LeaseGroup>* list : {&route.holders, &route.waiters}) {
      dropped += static_cast<int64_t>(std::erase_if(*list, [&](const LeaseGroup& group) {
        return !groups.spend(kGroupBytes + (group.site ? size_of(*group.site) : 0));
      }));
      for (LeaseGroup& group : *list)
        dropped += int{stacks.drop_unless_fits(group.stack)} + int{stacks.drop_unless_fits(group.busy_stack)};
    }
  }
  if (dropped != 0) report.dropped["report_detail"] += dropped;
}

}  // namespace leasewatch
