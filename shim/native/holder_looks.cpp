#include "shim/native/holder_looks.h"

#include "shim/native/session.h"

namespace leasewatch::native {
namespace {

constexpr uint32_t kMostLooksPerTick = 12;
// Looks count as shares of all hold time, so they are kept only where nearly all of them can tell.
constexpr int kMostBlindOfSixteen = 3;

bool has_ended(clockid_t thread) {
  timespec unused{};
  return clock_gettime(thread, &unused) != 0 && errno == EINVAL;
}

bool is_in_use(Session& session, LeaseId id) {
  const Phase phase = session.leases.phase(id);
  if (phase != Phase::granted && phase != Phase::responded) return phase != Phase::free;
  return session.watch(id).activity.get() == Activity::reading;
}

}  // namespace

clockid_t own_clock() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

std::optional<Doing> HolderLooks::doing_of(LeaseId id, uint32_t slots) const {
  if (is_in_use(session_, id)) return Doing::own_connection;
  if (has_ended(session_.watch(id).holder.get())) return Doing::gone;
  const uint64_t thread = session_.leases.thread_of(id);
  for (uint32_t slot = 1; slot < slots; ++slot) {
    const LeaseId other = session_.watch({slot}).id.acquire();
    if (other && slot != id.slot && session_.leases.thread_of(other) == thread && is_in_use(session_, other))
      return Doing::other_pool;
  }
  return std::nullopt;
}

void HolderLooks::look_at(LeaseId id, uint32_t slots) {
  const int64_t started_ns = shim::now_ns();
  const std::optional<Doing> doing = doing_of(id, slots);
  uint16_t& blind = blind_[session_.leases.route_id_of(id) % table::kMaxRoutes];
  blind = static_cast<uint16_t>(blind << 1 | (doing ? 0 : 1));
  if (!doing || (doing != Doing::gone && std::popcount(blind) > kMostBlindOfSixteen)) return;
  const Watch& watch = session_.watch(id);
  const SocketState socket = socket_state(watch.fd.get(), watch.cookie.get());
  session_.recorder.holders.record(id, {.doing = *doing, .socket_seen = socket.open, .unread = socket.readable},
                                   shim::now_ns() - started_ns);
}

void HolderLooks::look_round(uint32_t slots) {
  const uint32_t start = last_slot_;
  for (uint32_t step = 1, looks = 0; step <= slots && looks < kMostLooksPerTick; ++step) {
    const uint32_t slot = (start + step) % slots;
    const Watch& watch = session_.watch({slot});
    const LeaseId id = watch.id.acquire();
    if (!id || watch.holder.get() == 0 || !session_.recorder.holders.wants_look(id, false)) continue;
    look_at(id, slots);
    last_slot_ = slot;
    ++looks;
  }
}

}  // namespace leasewatch::native
