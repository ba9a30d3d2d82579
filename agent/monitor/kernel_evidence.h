#pragma once

#include <set>

#include "agent/monitor/options.h"
#include "agent/monitor/watched_process.h"
#include "agent/sockets/ledger.h"
#include "agent/sockets/tracer.h"

namespace leasewatch {

// Adds what the kernel knows of sockets to the snapshots. Without the BPF programs, it adds nothing.
class KernelEvidence {
 public:
  explicit KernelEvidence(const MonitorOptions& options);

  // Empty when the BPF programs are loaded.
  const std::string& why_off() const { return why_off_; }
  bool is_on() const { return tracer_ != nullptr; }
  uint64_t lost_events() const { return tracer_ ? tracer_->lost_events() : 0; }

  // A round goes in this order, with the tables read after the first step, so that each event's socket is in its table.
  void take_events();
  void learn(const WatchedProcess& watched, Millis now);
  void record_events(Millis now);
  // `list_sockets` asks for the present state of every socket, which costs more than following their events.
  void annotate(WatchedProcess& watched, bool list_sockets);

  void forget(uint64_t key);

 private:
  std::unique_ptr<Tracer> tracer_;
  std::string why_off_;
  SocketLedger ledger_;
  std::vector<socket_event> events_;
  std::set<uint64_t> traced_;
};

}  // namespace leasewatch
