#include "agent/diagnose/holder_work.h"

#include <fmt/core.h>

#include <algorithm>

namespace leasewatch {

WorkReader::Reading WorkReader::read_stacks(const Description& description, const Stack& taken_at, const Busy& busy) {
  const Frame* own_io = description.outermost(Word::own_io, busy.stack);
  // Whatever lies under the pool's own frames is a driver, even where nobody has listed it.
  const Frame* outside = own_io != nullptr ? own_io : busy.stack.get();
  const Frame* application = outside != nullptr ? outside->application : nullptr;
  Presence presence = presence_of(taken_at, busy.stack);
  if (busy.moved && busy.stack)
    presence = application != nullptr || own_io != nullptr ? Presence::inside : Presence::left;
  if (presence == Presence::left && description.outermost(Word::task, taken_at) != nullptr)
    presence = Presence::returned;
  const Frame* site = site_of(taken_at);
  return {.presence = presence,
          .at = application != nullptr || presence != Presence::inside ? application : site_of(busy.stack),
          .in_own_io = own_io != nullptr,
          .closing = description.outermost(Word::closing, busy.stack) != nullptr,
          .on_network = description.outermost(Word::network, busy.stack) != nullptr,
          .in_taking_call = site != nullptr && application != nullptr && site->location == application->location};
}

Work WorkReader::read(const Description& description, const Stack& taken_at, const Busy& busy) {
  const auto key = std::tuple(&description, taken_at.get(), busy.stack.get(), busy.moved);
  auto known = known_.find(key);
  if (known == known_.end()) known = known_.emplace(key, read_stacks(description, taken_at, busy)).first;
  const Reading& stacks = known->second;

  Work work{busy.doing, stacks.presence, stacks.at, busy.stack, busy.waits_on, busy.unread, busy.threadless};
  // The stack is then the one that keeps the holder from running, and says nothing of the holder's own.
  if (busy.threadless) {
    work.presence = Presence::inside;
    return work;
  }
  if (work.doing == Doing::lock && stacks.on_network) work.doing = Doing::network;
  const bool in_process = work.doing == Doing::running || work.doing == Doing::lock || work.doing == Doing::sleep;
  const bool in_driver = stacks.in_own_io && (in_process || (work.doing == Doing::network && !busy.socket_seen));
  const bool in_request = work.doing == Doing::running && stacks.in_taking_call && description.knows(Trait::exchanges);
  if (work.doing != Doing::own_connection && work.presence == Presence::left)
    work.doing = Doing::gone;
  else if (in_driver || in_request)
    work.doing = Doing::own_connection;
  if (stacks.closing && (work.doing == Doing::own_connection || work.doing == Doing::running))
    work.doing = Doing::closing;

  if (work.doing == Doing::own_connection || work.doing == Doing::closing) work.presence = Presence::inside;
  if (work.doing == Doing::gone) work = {.doing = Doing::gone, .presence = Presence::left};
  return work;
}

void TimeSpent::add(WorkReader& reader, const Pool& pool, const Route& route, uint32_t first, uint32_t last) {
  for (const Look& look : route.looks) {
    if (!look.contended || look.interval < first || look.interval > last) continue;
    first_ = samples_.empty() ? look.interval : std::min(first_, look.interval);
    last_ = std::max(last_, look.interval);
    samples_.push_back({route.id, look.taken_at, reader.read(*pool.description, look.taken_at, look.busy)});
  }
}

double TimeSpent::share(const std::function<bool(const Work&)>& test) const {
  const auto count = std::ranges::count_if(samples_, test, &Sample::work);
  return samples_.empty() ? 0 : static_cast<double>(count) / static_cast<double>(samples_.size());
}

double TimeSpent::share(Doing doing) const {
  return share([doing](const Work& work) { return work.doing == doing; });
}

const TimeSpent::Sample* TimeSpent::commonest(const std::function<bool(const Sample&)>& test) const {
  struct Group {
    size_t count = 0;
    const Sample* latest = nullptr;
  };
  std::map<std::pair<Doing, Location>, Group> groups;
  const Group* largest = nullptr;
  for (const Sample& sample : samples_) {
    if (!test(sample)) continue;
    Group& group = groups[{sample.work.doing, sample.work.at != nullptr ? sample.work.at->location : Location{}}];
    if (group.latest == nullptr || sample.taken_at) group.latest = &sample;
    ++group.count;
    if (largest == nullptr || group.count > largest->count) largest = &group;
  }
  return largest != nullptr ? largest->latest : nullptr;
}

Tally TimeSpent::by_doing() const {
  Tally tally;
  for (const Sample& sample : samples_) ++tally[std::string(kDoingNames[sample.work.doing])];
  return tally;
}

std::pair<const Pool*, const Route*> find_route(const Process& process, uint32_t id) {
  for (const Pool& pool : process.pools) {
    const auto route = std::ranges::find(pool.routes, id, &Route::id);
    if (route != pool.routes.end()) return {&pool, &*route};
  }
  return {};
}

void note_work(Finding& finding, const Work& work, const Process& process) {
  finding.doing = work.doing;
  finding.busy_stack = work.stack;
  if (work.at != nullptr) finding.busy_at = work.at->location;
  const std::string_view peer = finding.grounds.description->say(Word::peer);
  switch (work.doing) {
    case Doing::own_connection: finding.busy_note = fmt::format("awaiting the {}", peer); break;
    case Doing::network: finding.busy_note = "awaiting another socket"; break;
    case Doing::lock: finding.busy_note = "waiting for a lock or for another thread"; break;
    case Doing::sleep: finding.busy_note = "sleeping"; break;
    case Doing::running: finding.busy_note = "running"; break;
    case Doing::closing: finding.busy_note = "inside close"; break;
    case Doing::other_pool: finding.busy_note = "awaiting another pool"; break;
    default: break;
  }
  const auto [pool, route] =
      work.doing == Doing::other_pool ? find_route(process, work.waits_on) : std::pair<const Pool*, const Route*>{};
  if (route == nullptr) return;
  const bool same = pool->name == finding.pool && route->name == finding.route;
  finding.busy_note = same ? "waiting on the same pool" : "awaiting " + route->name;
  if (!same) finding.caused_by = RouteName{pool->name, route->name};
}

}  // namespace leasewatch
