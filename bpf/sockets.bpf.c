// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Follows the outgoing TCP sockets of watched processes. No address, port or payload is read.

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "kernel_types.h"
#include "sockets.h"

char program_license[] SEC("license") = "GPL";

__u64 lost_events;

// The agent marks a process through its pidfd. The mark dies with the process, so a reused pid starts unmarked.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, __u32);
} watched SEC(".maps");

// From cookie to the time of the connect; 0 for a socket that was found open.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 1 << 18);
  __type(key, __u64);
  __type(value, __u64);
} followed SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 22);
} events SEC(".maps");

static __always_inline struct socket_state state_of(const struct sock* sk, __u64 cookie, __u8 tcp_state, int fin_seen) {
  const struct tcp_sock* tcp = (const void*)sk;
  struct socket_state state = {0};
  state.cookie = cookie;
  state.tcp_state = tcp_state;
  state.retransmits = BPF_CORE_READ(tcp, total_retrans);
  if (tcp_state == TCP_SYN_SENT) return state;
  state.unread_bytes = BPF_CORE_READ(tcp, rcv_nxt) - BPF_CORE_READ(tcp, copied_seq);
  // A FIN takes a sequence number.
  if (fin_seen && state.unread_bytes > 0) state.unread_bytes--;
  return state;
}

// The agent reads on a timer. Waking it would cost the service more than the event does.
static __always_inline void emit(struct socket_event* event) {
  if (bpf_ringbuf_output(&events, event, sizeof(*event), BPF_RB_NO_WAKEUP) != 0) __sync_fetch_and_add(&lost_events, 1);
}

static __always_inline void follow_if_watched(struct sock* sk) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (sk->sk_protocol != IPPROTO_TCP || !bpf_task_storage_get(&watched, task->group_leader, 0, 0)) return;
  __u64 cookie = bpf_get_socket_cookie(sk);
  __u64 now = bpf_ktime_get_ns();
  if (bpf_map_update_elem(&followed, &cookie, &now, BPF_ANY) != 0) __sync_fetch_and_add(&lost_events, 1);
}

static __always_inline int close_kind(int to, int error) {
  if (to == TCP_CLOSE_WAIT) return SOCKET_CLOSED_BY_PEER;
  if (to != TCP_CLOSE || error == 0) return SOCKET_CLOSED_BY_CLIENT;
  return error == ETIMEDOUT ? SOCKET_TIMED_OUT : SOCKET_RESET_BY_PEER;
}

SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_state_change, struct sock* sk, int from, int to) {
  // This change alone happens in the process that owns the socket.
  if (to == TCP_SYN_SENT) {
    follow_if_watched(sk);
    return 0;
  }
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  if (cookie == 0 || (from != TCP_SYN_SENT && from != TCP_ESTABLISHED && from != TCP_CLOSE_WAIT)) return 0;
  __u64* started = bpf_map_lookup_elem(&followed, &cookie);
  if (!started) return 0;

  struct socket_event event = {0};
  event.before = state_of(sk, cookie, from, from == TCP_CLOSE_WAIT || to == TCP_CLOSE_WAIT);
  event.error = sk->sk_err;
  if (from == TCP_SYN_SENT) {
    event.kind = to == TCP_ESTABLISHED ? SOCKET_CONNECTED : SOCKET_CONNECT_FAILED;
    if (*started != 0) event.connect_us = (bpf_ktime_get_ns() - *started) / 1000;
  } else {
    event.kind = from == TCP_CLOSE_WAIT ? SOCKET_RELEASED : close_kind(to, event.error);
    event.quiet_jiffies = (__u32)bpf_jiffies64() - BPF_CORE_READ((struct inet_connection_sock*)sk, icsk_ack.lrcvtime);
  }
  emit(&event);
  return 0;
}

SEC("tp_btf/tcp_retransmit_skb")
int BPF_PROG(on_retransmit, struct sock* sk) {
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  if (cookie == 0 || !bpf_map_lookup_elem(&followed, &cookie)) return 0;
  struct socket_event event = {0};
  event.before.cookie = cookie;
  event.kind = SOCKET_RETRANSMITTED;
  emit(&event);
  return 0;
}

SEC("tp_btf/tcp_destroy_sock")
int BPF_PROG(on_destroy, struct sock* sk) {
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  if (cookie != 0) bpf_map_delete_elem(&followed, &cookie);
  return 0;
}

// Loaded only by `leasewatch run`, whose every descendant has the shim.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  if (child->pid == child->tgid && bpf_task_storage_get(&watched, parent->group_leader, 0, 0)) {
    bpf_task_storage_get(&watched, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  }
  return 0;
}

// Lists one process's sockets that have a cookie, as all those of its pools do, and follows them from now on.
SEC("iter/task_file")
int list_sockets(struct bpf_iter__task_file* context) {
  struct file* file = context->file;
  if (!file || (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK) return 0;
  struct socket* socket = BPF_CORE_READ(file, private_data);
  struct sock* sk = BPF_CORE_READ(socket, sk);
  __u64 cookie = BPF_CORE_READ(sk, __sk_common.skc_cookie.counter);
  if (cookie == 0 || BPF_CORE_READ(sk, sk_protocol) != IPPROTO_TCP || BPF_CORE_READ(sk, sk_type) != SOCK_STREAM) {
    return 0;
  }

  __u64 found_open = 0;
  if (!bpf_map_lookup_elem(&followed, &cookie)) bpf_map_update_elem(&followed, &cookie, &found_open, BPF_NOEXIST);
  __u8 tcp_state = BPF_CORE_READ(sk, __sk_common.skc_state);
  struct socket_state state = state_of(sk, cookie, tcp_state, tcp_state == TCP_CLOSE_WAIT);
  bpf_seq_write(context->meta->seq, &state, sizeof(state));
  return 0;
}
