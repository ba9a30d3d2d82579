#pragma once

// Which records to give up when the table needs room.

#include <algorithm>

#include "shim/recorder/table_view.h"

namespace leasewatch::shim {

enum class Worth : uint8_t {
  dormant,  // nothing has happened for ten minutes
  ended,    // its pool is closed or gone
  little_used,
  wasteful,  // it has discarded connections
  steady,
  troubled,  // callers have queued or failed, or slots are lost
  in_use,    // it has leases, waiters, connects or kept evidence, and is never given up
};

struct Standing {
  Worth worth = Worth::dormant;
  Millis active_ms = 0;
  uint64_t calls = 0;  // changes with any use

  bool operator<(const Standing& other) const {
    return worth != other.worth ? worth < other.worth : active_ms < other.active_ms;
  }
};

// The ticker's time can be ahead of the coarse clock.
inline Millis time_in(const TableView& table) { return std::max(now_ms(), table.header.now_ms.get()); }

Standing standing_of(const TableView& table, const table::Route& route, Millis now);

// The records of least worth. One search serves for many, so that a burst of new names costs little for each.
class Shortlist {
 public:
  // The slot of a record that is worth no more than `most`, or 0. `judge` gives the Standing of a slot.
  uint32_t take(const TableView& table, uint32_t slots, Worth most, auto judge) {
    const Millis tick_ms = table.header.now_ms.get();
    if (tick_ms - made_ms_ > kFreshMs) count_ = 0;
    if (const uint32_t slot = take_unchanged(most, judge); slot != 0) return slot;
    if (count_ != 0) return 0;  // even the least is worth more
    const bool just_failed = found_none_ && most <= searched_for_;
    if (just_failed && tick_ms - made_ms_ <= (most == Worth::dormant ? kFreshMs : 0)) return 0;

    count_ = 0;
    for (uint32_t slot = 1; slot < slots; ++slot) {
      if (const Standing standing = judge(slot); standing.worth <= most) offer({standing, slot});
    }
    put_in_order();
    made_ms_ = tick_ms;
    searched_for_ = most;
    found_none_ = count_ == 0;
    return take_unchanged(most, judge);
  }

 private:
  static constexpr uint32_t kLength = 256;
  // With fewer, a record that was just handed out could be the next to go, again and again.
  static constexpr uint32_t kFewest = 16;
  static constexpr Millis kFreshMs = 10'000;

  struct Entry {
    Standing standing;
    uint32_t slot;

    bool operator<(const Entry& other) const { return standing < other.standing; }
  };

  uint32_t take_unchanged(Worth most, auto& judge) {
    while (count_ != 0 && entries_[count_ - 1].standing.worth <= most) {
      const Entry& entry = entries_[--count_];
      const Standing now = judge(entry.slot);
      if (now.worth <= entry.standing.worth && now.calls == entry.standing.calls) return entry.slot;
    }
    return 0;
  }
  void offer(const Entry& entry);
  void put_in_order();

  std::array<Entry, kLength + 1> entries_{};  // a heap during a search, and then the least worth last
  uint32_t count_ = 0;
  Millis made_ms_ = 0;
  Worth searched_for_ = Worth::dormant;
  bool found_none_ = false;
};

}  // namespace leasewatch::shim
