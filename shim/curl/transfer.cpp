#include "shim/curl/transfer.h"

#include <utility>

#include "shim/curl/callbacks.h"
#include "shim/curl/judge.h"
#include "shim/curl/routes.h"
#include "shim/curl/sockets.h"

namespace leasewatch::curl {
namespace {

constexpr uint32_t kDefaultConnectTimeoutMs = 300'000;

// Null unless the transfer is being recorded, in this process.
Session* session_of(const Transfer& transfer) {
  return transfer.step != Step::none && transfer.session == Session::current() ? transfer.session : nullptr;
}

long info(const Easy& easy, int what) {
  long value = 0;
  easy.library->easy_getinfo(easy.handle, what, &value);
  return value;
}

uint32_t shorter(Value a_ms, Value b_ms, uint32_t neither) {
  if (a_ms <= 0 && b_ms <= 0) return neither;
  return shim::clamp_ms(a_ms > 0 && b_ms > 0 ? std::min(a_ms, b_ms) : std::max(a_ms, b_ms));
}

uint32_t lease_timeout(const Easy& easy, const Pool& pool) {
  if (!pool.limited()) return kTimeoutUnknown;
  const Value total_ms = easy.options.timeout_ms;
  if (easy.library->version >= kTimesOutQueued) return shorter(total_ms, 0, kTimeoutUnknown);
  return total_ms > 0 ? kTimeoutUnknown : kTimeoutUnlimited;
}

void publish_limits(Session& session, const Pool& pool, table::RouteId route) {
  session.recorder.catalog.set_limits(route, pool.multiplexes ? 0 : pool.host_limit,
                                      pool.multiplexes ? 0 : pool.total_limit);
}

void show_activity(Easy& easy, Session& session) {
  const Transfer& transfer = easy.transfer;
  // An upload may be waiting for the application's data.
  const bool uploading = transfer.step == Step::sending && easy.options.may_send_body && easy.options.has_read_function;
  const Activity busy = uploading ? Activity::writing : Activity::reading;
  native::Watch& watch = session.watch(transfer.lease);
  watch.activity.set(transfer.paused ? Activity::idle : busy);
  watch.moved();
}

void wait_on(Easy& easy, Session& session, Route route) {
  Transfer& transfer = easy.transfer;
  const Pool& pool = pool_of(easy);
  if (easy.multi != nullptr) publish_limits(session, pool, route.id);
  transfer.step = Step::waiting;
  transfer.route = route;
  transfer.multiplexed = false;
  transfer.cookie = 0;
  transfer.attempt_count = 0;
  // A thread that adds a transfer to a multi handle does not wait for it.
  const Multi* multi = easy.multi;
  transfer.lease =
      session.wait(route.id, lease_timeout(easy, pool), multi == nullptr ? native::own_thread() : 0, judge_transfer,
                   multi != nullptr ? multi->driver : nullptr, multi != nullptr ? multi->running : 0);
}

void start_lease(Easy& easy, Session& session, Route route) {
  wait_on(easy, session, route);
  if (easy.transfer.lease || session.recorder.catalog.is_current(route.id)) return;
  wait_on(easy, session, easy.transfer.status == 0 ? first_route(easy, session) : redirected_route(easy, session));
}

[[gnu::noinline]] void take_stack(Easy& easy, Session& session) {
  session.capture_stack(easy.transfer.lease);
  easy.transfer.stack = session.watch(easy.transfer.lease).stack.get();
}

// Only inside curl_easy_perform() is a callback's stack that of the call that began the transfer.
void take_late_stack(Easy& easy, Session& session) {
  if (easy.performing) take_stack(easy, session);
}

// False if no response has come.
bool note_status(Easy& easy, Session& session) {
  Transfer& transfer = easy.transfer;
  if (transfer.step != Step::sending) return transfer.step == Step::responded;
  // The status of a transfer's last response stands until the next one comes.
  if (transfer.status != 0 && info(easy, kHeaderSize) == transfer.earlier_header_bytes) return false;
  const auto status = static_cast<uint32_t>(info(easy, kResponseCode));
  if (status < 200) return false;
  transfer.step = Step::responded;
  transfer.status = status;
  if (session.leases.responded(transfer.lease, status)) take_late_stack(easy, session);
  return true;
}

Socket* socket_of(const Transfer& transfer) { return transfer.sockets->find(transfer.fd, transfer.cookie); }

void release(Easy& easy, Session& session, bool reusable, Outcome reason) {
  Transfer& transfer = easy.transfer;
  const shim::Receipt receipt = session.release(transfer.lease, transfer.route.id, reusable, reason);
  transfer.step = Step::between_leases;
  Socket* socket = socket_of(transfer);
  if (socket == nullptr) return;
  if (socket->vacate(&easy, easy.share != nullptr)) socket->receipt.set(receipt);
  if (!reusable) socket->route.set(0);
}

Outcome why_not_kept(const Easy& easy) {
  return easy.options.forbid_reuse ? Outcome::discarded : Outcome::server_close;
}

// The transfer goes on to another request, so it has done with the last one's connection.
[[gnu::noinline]] void start_next_lease(Easy& easy, Session& session) {
  Transfer& transfer = easy.transfer;
  const bool answered = transfer.step == Step::between_leases || note_status(easy, session);
  if (transfer.step != Step::between_leases) {
    if (!answered) {
      session.leases.failed(transfer.lease, false);
      session.leases.count(transfer.route.id, Count::retries);
    }
    release(easy, session, answered && socket_of(transfer) != nullptr, answered ? why_not_kept(easy) : shim::kNoReason);
  }
  // A retry or an authentication round keeps its route, whose port may not be the URL's.
  const bool redirected = answered && transfer.status / 100 == 3;
  const Route route = redirected ? redirected_route(easy, session) : transfer.route;
  transfer.step = Step::none;
  if (route.id == 0) return;
  start_lease(easy, session, route);
  if (transfer.stack != 0) session.reuse_stack(transfer.lease, transfer.stack);
}

// Brings the transfer to a lease on which nothing has been sent. Null if it is not being recorded.
Session* before_request(Easy& easy) {
  Session* session = session_of(easy.transfer);
  if (session == nullptr || easy.transfer.step < Step::sending) return session;
  start_next_lease(easy, *session);
  return session_of(easy.transfer);
}

// False if the transfer is about to fail without using the slot.
bool hold_slot(Easy& easy, Session& session, uint64_t cookie = 0, shim::Receipt previous = {}) {
  Transfer& transfer = easy.transfer;
  if (transfer.step != Step::waiting) return true;
  // An older libcurl lets a queued transfer outlast its timeout, and fails it only once it has a slot.
  const Value timeout_ms = easy.options.timeout_ms;
  if (timeout_ms > 0 && pool_of(easy).limited() && shim::now_ms() - transfer.started_ms > timeout_ms) return false;
  session.leases.grant(transfer.lease, cookie, previous);
  return true;
}

// libcurl has no callback for the end of a transfer, and hands its connection on before the application hears of it.
[[gnu::noinline]] void take_over(Easy& easy, Session& session, Socket& socket) {
  Easy* holder = socket.holder.get();
  if (holder == nullptr || holder == &easy || socket.multiplexed.get()) return;
  if (easy.multi == nullptr || socket.holders_multi.get() != easy.multi) return;
  if (note_status(*holder, session) && info(*holder, kHttpVersion) < kHttp2) {
    release(*holder, session, true, shim::kNoReason);
    return;
  }
  socket.multiplexed.set(true);
  holder->transfer.multiplexed = true;
  easy.multi->pool.multiplexes = true;
  publish_limits(session, pool_of(easy), easy.transfer.route.id);
}

// The attempts that lost the race to connect are closed by now.
[[gnu::noinline]] int new_connection(const Transfer& transfer, Sockets& sockets, uint64_t address) {
  const uint32_t kept = std::min<uint32_t>(transfer.attempt_count, transfer.attempts.size());
  for (uint32_t age = 1; age <= kept; ++age) {
    const auto [fd, cookie] = transfer.attempts[(transfer.attempt_count - age) % transfer.attempts.size()];
    if (sockets.find(fd, cookie) != nullptr) {
      sockets.connected(fd, address);
      return fd;
    }
  }
  return -1;
}

bool kept_connection(Easy& easy) {
  if (socket_of(easy.transfer) == nullptr) return false;
  if (!easy.transfer.route.tls || easy.transfer.multiplexed || easy.library->version < kClosesLater) return true;
  int fd = -1;
  easy.library->easy_getinfo(easy.handle, kActiveSocket, &fd);
  return fd >= 0 || info(easy, kHttpVersion) >= kHttp2;
}

Outcome discard_reason(const Easy& easy, Code result) {
  if (easy.transfer.step == Step::connecting && result >= kOk && result != kAbortedByCallback) {
    return result == kTimedOut ? Outcome::connect_timeout : Outcome::connect_failed;
  }
  switch (result) {
    case kOk:
    case kTooManyRedirects: return why_not_kept(easy);
    case kHttpReturnedError: return Outcome::closed_unread;
    case kPoolClosed: return Outcome::pool_closed;
    case kRemoved:
    case kWriteError:
    case kReadError:
    case kAbortedByCallback:
    case kFileSizeExceeded: return Outcome::aborted;
    default: return shim::kNoReason;
  }
}

// Nearly every transfer ends with its response read and its connection kept, and does not come here.
[[gnu::noinline]] void end_lease_otherwise(Easy& easy, Session& session, Code result) {
  Transfer& transfer = easy.transfer;
  if (transfer.step == Step::between_leases) return;
  if (transfer.step == Step::waiting) {
    session.leases.give_up(transfer.lease, result == kTimedOut && !easy.performing);
    return;
  }
  note_status(easy, session);
  if (result == kPoolClosed && transfer.paused && session.leases.orphan(transfer.lease, Activity::idle)) {
    // It stays on record as a lease that nobody came back for, with no multi handle to judge it by.
    session.watch(std::exchange(transfer.lease, {})).judge.set(nullptr);
  }
  const Outcome reason = discard_reason(easy, result);
  if (reason == shim::kNoReason) session.leases.failed(transfer.lease, result == kTimedOut);
  // A connection from before a fork is not on record, so only the result can tell.
  const bool kept = transfer.cookie != 0 ? result != kPoolClosed && kept_connection(easy) : result == kOk;
  release(easy, session, kept, reason);
}

void end_lease(Easy& easy, Session& session, Code result) {
  if (result == kOk && easy.transfer.step == Step::responded && kept_connection(easy)) {
    release(easy, session, true, shim::kNoReason);
  } else {
    end_lease_otherwise(easy, session, result);
  }
}

}  // namespace

void begin_transfer(Easy& easy) {
  Transfer& transfer = easy.transfer;
  const Options& options = easy.options;
  transfer.step = Step::none;
  Session* session = options.connect_only ? nullptr : Session::start();
  const Route route = session != nullptr ? first_route(easy, *session) : Route{};
  if (route.id == 0) return unhook_callbacks(easy);
  if (!hook_callbacks(easy)) return;
  transfer.sockets = Sockets::of(*session);
  if (transfer.sockets == nullptr) return;
  transfer.session = session;
  transfer.status = 0;
  transfer.stack = 0;
  transfer.paused = false;
  if (options.timeout_ms > 0) transfer.started_ms = shim::now_ms();
  start_lease(easy, *session, route);
  if (transfer.lease.capture_stack) take_stack(easy, *session);
}

void note_connecting(Easy& easy, int fd) {
  Session* session = before_request(easy);
  if (session == nullptr || !hold_slot(easy, *session)) return;
  Transfer& transfer = easy.transfer;
  if (std::exchange(transfer.step, Step::connecting) == Step::waiting) {
    const Value connect_ms = easy.options.connect_timeout_ms;
    const uint32_t timeout_ms =
        shorter(connect_ms > 0 ? connect_ms : kDefaultConnectTimeoutMs, easy.options.timeout_ms, kTimeoutUnknown);
    if (session->leases.connecting(transfer.lease, timeout_ms)) take_late_stack(easy, *session);
    show_activity(easy, *session);
  }
  if (fd < 0) return;
  const uint64_t cookie = transfer.sockets->opened(fd);
  transfer.attempts[transfer.attempt_count++ % transfer.attempts.size()] = {fd, cookie};
  session->leases.bind(transfer.lease, cookie);
  session->use_socket(transfer.lease, fd, cookie);
}

void note_request(Easy& easy, uint64_t address) {
  Transfer& transfer = easy.transfer;
  Session* session = before_request(easy);
  if (session == nullptr) return;
  Sockets& sockets = *transfer.sockets;
  int fd = transfer.step == Step::connecting ? new_connection(transfer, sockets, address) : -1;
  if (fd < 0) fd = sockets.with_address(address, transfer.fd);
  const uint64_t cookie = sockets.cookie_of(fd);
  Socket* socket = sockets.find(fd, cookie);
  if (socket != nullptr && socket->holder.get() != nullptr) take_over(easy, *session, *socket);
  if (!hold_slot(easy, *session, cookie, socket != nullptr ? socket->receipt.get() : shim::Receipt{})) return;

  if (transfer.step == Step::connecting) session->leases.bind(transfer.lease, cookie);
  transfer.step = Step::sending;
  if (transfer.status != 0) transfer.earlier_header_bytes = info(easy, kHeaderSize);
  transfer.fd = fd;
  transfer.cookie = cookie;
  if (socket != nullptr) {
    transfer.multiplexed = socket->multiplexed.get();
    socket->holders_multi.set(easy.multi);
    socket->holder.set(&easy);
    socket->lease.set(transfer.lease);
    socket->route.set(transfer.route.id);
  }
  const Options& options = easy.options;
  session->use_socket(transfer.lease, fd, cookie);
  session->leases.sending(
      transfer.lease,
      shorter(options.timeout_ms, options.low_speed_limit > 0 ? options.low_speed_ms : 0, kTimeoutUnlimited));
  show_activity(easy, *session);
}

void note_limits(Easy& easy) {
  if (Session* session = session_of(easy.transfer)) publish_limits(*session, pool_of(easy), easy.transfer.route.id);
}

void note_data(Easy& easy) {
  Session* session = session_of(easy.transfer);
  if (session == nullptr || !note_status(easy, *session)) return;
  session->watch(easy.transfer.lease).activity.set(Activity::unknown);
}

void note_paused(Easy& easy, bool paused) {
  Transfer& transfer = easy.transfer;
  transfer.paused = paused;
  Session* session = session_of(transfer);
  // The ticker ends the leases of finished transfers that nobody asks about, and their slots go to others.
  if (session != nullptr && session->leases.phase(transfer.lease) != Phase::free) show_activity(easy, *session);
}

void end_transfer(Easy& easy, Code result) {
  if (Session* session = session_of(easy.transfer)) end_lease(easy, *session, result);
  easy.transfer.step = Step::none;
}

}  // namespace leasewatch::curl
