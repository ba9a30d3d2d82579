#include "shim/python/stack_cache.h"

#include <ranges>

#include "shim/python/place.h"

namespace leasewatch::python {

table::StackId StackCache::store(const Frames& frames) {
  constexpr uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  // Finding a line means decoding a table, so the instruction's offset is used where it can be had.
  const auto position_of = py.PyFrame_GetLasti != nullptr ? py.PyFrame_GetLasti : py.PyFrame_GetLineNumber;
  table::StackId stack = 0;
  for (Object* frame : std::views::reverse(frames.all())) {
    Ref code = Ref::own(py.PyFrame_GetCode(frame));
    const int position = position_of(frame);
    const uint64_t key = reinterpret_cast<uintptr_t>(static_cast<Object*>(code)) + (uint64_t{stack} << 20) +
                         static_cast<uint32_t>(position);
    Entry& entry = entries_[key * kGoldenRatio >> (64 - kBits)];
    if (entry.code != code || entry.caller != stack || entry.position != position) {
      const table::StackId pushed = Place::of(frame).push(store_, stack);
      if (pushed == 0) return 0;
      const Ref evicted = Ref::own(entry.code);
      entry = {code.release(), stack, position, pushed};
    }
    stack = entry.stack;
  }
  return stack;
}

table::StackId StackCache::capture(const Holder& holder) {
  const NoCollection no_collection;
  Frames frames;
  frames.add_current(holder);
  return store(frames);
}

}  // namespace leasewatch::python
