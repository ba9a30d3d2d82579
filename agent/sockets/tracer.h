#pragma once

#include <memory>
#include <vector>

#include "agent/util/fd.h"
#include "bpf/sockets.h"

struct sockets_bpf;
struct ring_buffer;

namespace leasewatch {

// The BPF programs, loaded and attached for as long as this exists.
class Tracer {
 public:
  // `follow_forks`: the children of a watched process are watched too, and announce their connects.
  // Throws Error, which says how to fix it.
  explicit Tracer(bool follow_forks);

  void watch(const Fd& pidfd);
  bool is_watched(const Fd& pidfd) const;

  // The present state of the process's outgoing and listening sockets. Their events are reported from then on.
  std::vector<listed_socket> list_sockets(const Fd& pidfd);

  std::vector<socket_event> take_events();
  uint64_t lost_events() const;

 private:
  struct Destroy {
    void operator()(sockets_bpf* programs) const;
    void operator()(ring_buffer* ring) const;
  };

  std::unique_ptr<sockets_bpf, Destroy> programs_;
  std::unique_ptr<ring_buffer, Destroy> ring_;
  std::vector<socket_event> events_;
};

}  // namespace leasewatch
