#pragma once

#include <functional>
#include <set>

#include "agent/monitor/options.h"
#include "agent/monitor/watched_process.h"
#include "agent/sockets/peer_ledger.h"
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

  // Follows a process that has no table. Returns whether it has shown a TCP socket, and so is worth watching.
  bool follow(const FoundTable& found, bool has_sockets);
  // The processes that have made connects and are not watched yet.
  std::set<int> strangers() const;
  // Under `run`: passes on the descendants that have begun a connect, other than those that are `known`.
  void find_connecting_descendants(std::set<int> known, const std::function<void(FoundTable)>& take);

  // A round goes in this order, with the tables read after the first step, so that each event's socket is in its table.
  void take_events();
  void learn(const WatchedProcess& watched, Millis now);
  void record_events(Millis now);
  // `list_sockets` asks for the present state of every socket, which costs more than following their events.
  void annotate(WatchedProcess& watched, bool list_sockets, Millis now);

  void forget(const Process& process);

 private:
  struct Followed {
    PeerLedger peers;
    Millis first_event_ms = 0;
    std::optional<Millis> listed_ms;  // nothing until the process is watched
    bool may_name_sockets = false;    // its table will be read again
  };

  void record_by_peer(const socket_event& event, Millis now);

  Millis list_every_ms_;
  std::unique_ptr<Tracer> tracer_;
  std::string why_off_;
  SocketLedger ledger_;
  std::vector<socket_event> events_;
  std::vector<socket_event> put_off_;
  std::vector<socket_event> announcements_;  // SOCKET_OPENED
  std::map<int, Followed> followed_;         // by pid
};

}  // namespace leasewatch
