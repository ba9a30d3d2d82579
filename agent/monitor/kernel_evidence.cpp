#include "agent/monitor/kernel_evidence.h"

namespace leasewatch {

KernelEvidence::KernelEvidence(const MonitorOptions& options) {
  try {
    if (!options.kernel) throw Error("--no-kernel was given");
    tracer_ = std::make_unique<Tracer>(options.supervising);
    if (options.supervising) tracer_->watch(open_pidfd(getpid()));
  } catch (const Error& error) {
    why_off_ = error.what();
  }
}

void KernelEvidence::take_events() {
  if (tracer_) events_ = tracer_->take_events();
}

void KernelEvidence::learn(const WatchedProcess& watched, Millis now) {
  if (tracer_) ledger_.learn(watched.process, now);
}

void KernelEvidence::record_events(Millis now) {
  ledger_.record(std::exchange(events_, {}));
  ledger_.expire(now);
}

void KernelEvidence::annotate(WatchedProcess& watched, bool list_sockets) {
  if (!tracer_ || !watched.reads_table()) return;
  const bool is_new = traced_.insert(watched.process.key).second;
  if (is_new) tracer_->watch(watched.pidfd());
  if (is_new || list_sockets) ledger_.record(tracer_->list_sockets(watched.pidfd()));
  ledger_.annotate(watched.process);
}

void KernelEvidence::forget(uint64_t key) {
  ledger_.forget_process(key);
  traced_.erase(key);
}

}  // namespace leasewatch
