#include "agent/sockets/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <sys/utsname.h>

#include "agent/util/proc.h"
#include "sockets.skel.h"

namespace leasewatch {
namespace {

constexpr size_t kLargestListBytes = size_t{64} << 20;
// Lets a read end even while the kernel refills the ring.
constexpr size_t kMostEventsPerRead = 1U << 18;

// Before 5.11, EPERM may also mean the limit on locked memory, and no capability would make the programs load.
bool kernel_is_recent() {
  utsname system{};
  return uname(&system) != 0 || strverscmp(system.release, "5.11") >= 0;
}

Error load_error(int number) {
  if (number == EPERM && kernel_is_recent())
    return Error("loading BPF programs needs root, or CAP_BPF and CAP_PERFMON");
  if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
    return Error("it needs a kernel with BTF, at /sys/kernel/btf/vmlinux");
  return Error(
      fmt::format("the kernel refused the BPF programs ({}); they need Linux 6.1 or later", std::strerror(number)));
}

int collect(void* events, void* data, size_t /*size*/) {
  auto& collected = *static_cast<std::vector<socket_event>*>(events);
  collected.push_back(*static_cast<const socket_event*>(data));
  return collected.size() < kMostEventsPerRead ? 0 : -1;
}

Fd listing_link(const sockets_bpf& programs, const Fd& pidfd) {
  bpf_iter_link_info target{};
  target.task.pid_fd = static_cast<uint32_t>(pidfd.get());
  const bpf_link_create_opts options{.sz = sizeof options, .iter_info = &target, .iter_info_len = sizeof target};
  return Fd(bpf_link_create(bpf_program__fd(programs.progs.list_sockets), 0, BPF_TRACE_ITER, &options));
}

}  // namespace

void Tracer::Destroy::operator()(sockets_bpf* programs) const { sockets_bpf__destroy(programs); }
void Tracer::Destroy::operator()(ring_buffer* ring) const { ring_buffer__free(ring); }

Tracer::Tracer(bool follow_forks) {
  if (std::getenv("LEASEWATCH_BPF_LOG") == nullptr) libbpf_set_print(nullptr);
  programs_.reset(sockets_bpf__open());
  if (!programs_) throw load_error(errno);
  bpf_program__set_autoload(programs_->progs.on_fork, follow_forks);
  programs_->rodata->announce_connects = follow_forks ? 1 : 0;
  bpf_program__set_autoattach(programs_->progs.list_sockets, false);
  if (const int status = sockets_bpf__load(programs_.get()); status != 0) throw load_error(-status);
  if (const int status = sockets_bpf__attach(programs_.get()); status != 0) throw load_error(-status);
  // A kernel before 6.1 may load the programs, but cannot list one process's sockets.
  const Fd self = open_pidfd(getpid());
  if (!listing_link(*programs_, self)) throw load_error(errno);
  // This tells the programs which PID namespace the agent is in.
  list_sockets(self);
  ring_.reset(ring_buffer__new(bpf_map__fd(programs_->maps.events), collect, &events_, nullptr));
  if (!ring_) throw load_error(errno);
}

void Tracer::watch(const Fd& pidfd) {
  const int key = pidfd.get();
  const uint32_t mark = 1;
  bpf_map_update_elem(bpf_map__fd(programs_->maps.watched), &key, &mark, BPF_ANY);
}

bool Tracer::is_watched(const Fd& pidfd) const {
  const int key = pidfd.get();
  uint32_t mark = 0;
  return bpf_map_lookup_elem(bpf_map__fd(programs_->maps.watched), &key, &mark) == 0;
}

std::vector<listed_socket> Tracer::list_sockets(const Fd& pidfd) {
  // Descriptor 0 would mean every process on the host.
  if (pidfd.get() <= 0) return {};
  const Fd link = listing_link(*programs_, pidfd);
  const Fd listing(link ? bpf_iter_create(link.get()) : -1);
  const std::string bytes = listing ? read_all(listing.get(), kLargestListBytes).value_or("") : "";

  std::vector<listed_socket> sockets(bytes.size() / sizeof(listed_socket));
  bytes.copy(reinterpret_cast<char*>(sockets.data()), sockets.size() * sizeof(listed_socket));
  return sockets;
}

std::vector<socket_event> Tracer::take_events() {
  ring_buffer__consume(ring_.get());
  return std::exchange(events_, {});
}

uint64_t Tracer::lost_events() const {
  // The kernel skips a program that an interrupt would enter a second time.
  uint64_t lost = programs_->bss->lost_events;
  for (const bpf_program* program : {programs_->progs.on_state_change, programs_->progs.on_retransmit}) {
    bpf_prog_info info{};
    uint32_t length = sizeof info;
    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &length);
    lost += info.recursion_misses;
  }
  return lost;
}

}  // namespace leasewatch
