#pragma once

// What holders are doing, from the shim's looks at them.

#include <functional>

#include "agent/diagnose/stack_relations.h"
#include "agent/model/finding.h"
#include "agent/snapshot/snapshot.h"

namespace leasewatch {

// One look, read with what the pool's adapter says of frames.
struct Work {
  Doing doing = Doing::running;
  Presence presence = Presence::inside;
  const Frame* at = nullptr;  // the innermost line of the application
  Stack stack;
  uint32_t waits_on = 0;
  bool unread = false;
  bool threadless = false;
};

// The looks at one pool's holders repeat a few stacks many times, so each pair is read once.
class WorkReader {
 public:
  Work read(const Description& description, const Stack& taken_at, const Busy& busy);

 private:
  struct Reading {
    Presence presence;
    const Frame* at;
    bool in_own_io;
    bool closing;
    bool on_network;
    bool in_taking_call;
  };

  static Reading read_stacks(const Description& description, const Stack& taken_at, const Busy& busy);

  std::map<std::tuple<const Description*, const Frame*, const Frame*, bool>, Reading> known_;
};

// A sample of where some routes' hold time goes.
class TimeSpent {
 public:
  struct Sample {
    uint32_t route;
    Stack taken_at;
    Work work;
  };

  // The looks that were taken from one interval to another, while callers queued.
  void add(WorkReader& reader, const Pool& pool, const Route& route, uint32_t first, uint32_t last);

  // Fewer would be chance.
  bool is_enough() const { return samples_.size() >= 4; }
  size_t looks() const { return samples_.size(); }
  uint32_t seconds() const { return last_ - first_; }
  double share(const std::function<bool(const Work&)>& test) const;
  double share(Doing doing) const;
  // The commonest line and deed among the samples that pass. Null if none does.
  const Sample* commonest(const std::function<bool(const Sample&)>& test) const;
  Tally by_doing() const;

 private:
  std::vector<Sample> samples_;
  uint32_t first_ = 0;
  uint32_t last_ = 0;
};

// Sets where the finding's holders are, and what they are doing there.
void note_work(Finding& finding, const Work& work, const Process& process);

// The route of this process that has this id, and its pool. Nulls if there is none.
std::pair<const Pool*, const Route*> find_route(const Process& process, uint32_t id);

}  // namespace leasewatch
