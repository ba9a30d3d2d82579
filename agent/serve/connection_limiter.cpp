#include "agent/serve/connection_limiter.h"

#include <map>
#include <utility>

namespace leasewatch {

ConnectionLimiter::Handle ConnectionLimiter::join(std::string peer, std::function<void()> drop) {
  const auto entry = entries_.insert(entries_.end(), {std::move(peer), std::move(drop)});
  trim(kMostConnections, *entry, [](const Entry&) { return size_t{1}; });
  return entry;
}

void ConnectionLimiter::sending(Handle entry, size_t bytes) {
  entry->unsent_bytes = bytes;
  entries_.splice(entries_.end(), entries_, entry);
  if (bytes != 0) trim(kMostUnsentBytes, *entry, [](const Entry& one) { return one.unsent_bytes; });
}

// The address that holds the most pays first, with its quietest connection. Two always stay, so that the scrapes
// of a pair of Prometheus servers can overlap whatever their size.
void ConnectionLimiter::trim(size_t limit, const Entry& spared, size_t (*weight)(const Entry&)) {
  for (;;) {
    std::map<std::string_view, size_t> held;
    size_t total = 0;
    size_t others = 0;
    for (const Entry& entry : entries_) {
      if (!entry.drop || weight(entry) == 0) continue;
      held[entry.peer] += weight(entry);
      total += weight(entry);
      others += &entry != &spared ? 1 : 0;
    }
    if (total <= limit || others <= 1) return;
    Entry* chosen = nullptr;
    for (Entry& entry : entries_) {
      if (!entry.drop || weight(entry) == 0 || &entry == &spared) continue;
      if (chosen == nullptr || held[entry.peer] > held[chosen->peer]) chosen = &entry;
    }
    if (chosen == nullptr) return;
    std::exchange(chosen->drop, nullptr)();
  }
}

}  // namespace leasewatch
