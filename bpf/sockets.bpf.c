// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Follows the outgoing TCP sockets of watched processes. No address, port or payload is read.

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "followed.h"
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

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 22);
} events SEC(".maps");

// A FIN takes a sequence number, and before the handshake there are none.
static __always_inline __u32 unread_bytes(__u32 received, __u32 copied, int tcp_state, int fin_seen) {
  if (tcp_state == TCP_SYN_SENT || received == copied) return 0;
  return received - copied - (fin_seen ? 1 : 0);
}

// The agent reads on a timer. Waking it would cost the service more than the event does.
static __always_inline void emit(struct socket_event* event) {
  if (bpf_ringbuf_output(&events, event, sizeof(*event), BPF_RB_NO_WAKEUP) != 0) __sync_fetch_and_add(&lost_events, 1);
}

// Hardly any task has storage of any kind, and that can be seen with no call.
static __always_inline int is_watched(struct task_struct* task) {
  struct task_struct* leader = task->group_leader;
  return leader->bpf_storage && bpf_task_storage_get(&watched, leader, 0, 0);
}

static __always_inline void follow_or_count(__u64 cookie, __u64 started_us) {
  if (!follow(cookie, started_us)) __sync_fetch_and_add(&lost_events, 1);
}

static __always_inline void follow_if_watched(struct sock* sk) {
  if (!is_watched(bpf_get_current_task_btf()) || sk->sk_protocol != IPPROTO_TCP) return;
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  follow_or_count(cookie != 0 ? cookie : bpf_get_socket_cookie(sk), bpf_ktime_get_ns() / 1000);
}

static __always_inline int close_kind(int to, int error) {
  if (to == TCP_CLOSE_WAIT) return SOCKET_CLOSED_BY_PEER;
  return to == TCP_CLOSE && error != 0 ? SOCKET_BROKEN : SOCKET_CLOSED_BY_CLIENT;
}

static __always_inline void report_change(struct sock* sk, const struct followed_socket* socket, int from, int to) {
  struct tcp_sock* tcp = bpf_skc_to_tcp_sock(sk);
  if (!tcp) return;

  struct socket_event event = {0};
  event.before.cookie = socket->cookie;
  event.before.tcp_state = from;
  event.before.retransmits = tcp->total_retrans;
  event.before.unread_bytes =
      unread_bytes(tcp->rcv_nxt, tcp->copied_seq, from, from == TCP_CLOSE_WAIT || to == TCP_CLOSE_WAIT);
  event.error = sk->sk_err;
  if (from == TCP_SYN_SENT) {
    // A simultaneous open goes by way of SYN_RECV.
    event.kind = to == TCP_CLOSE ? SOCKET_CONNECT_FAILED : SOCKET_CONNECTED;
    // TCP has just read the same clock, as the peer's answer came in.
    __u64 answered_us = tcp->tcp_mstamp;
    if (socket->started_us != 0 && answered_us > socket->started_us)
      event.connect_us = answered_us - socket->started_us;
  } else {
    event.kind = from == TCP_CLOSE_WAIT ? SOCKET_RELEASED : close_kind(to, event.error);
    event.quiet_jiffies = (__u32)bpf_jiffies64() - tcp->inet_conn.icsk_ack.lrcvtime;
  }
  emit(&event);
}

// Every TCP socket on the host pays for this program at each change of state, so it leaves early.
SEC("tp_btf/inet_sock_set_state")
int BPF_PROG(on_state_change, struct sock* sk, int from, int to) {
  // This change alone happens in the process that owns the socket.
  if (to == TCP_SYN_SENT) {
    follow_if_watched(sk);
    return 0;
  }
  struct followed_socket* socket = find_followed(sk->__sk_common.skc_cookie.counter);
  if (!socket) return 0;
  if (from == TCP_SYN_SENT || from == TCP_ESTABLISHED || from == TCP_CLOSE_WAIT) report_change(sk, socket, from, to);
  if (to == TCP_CLOSE) unfollow(socket->cookie);
  return 0;
}

SEC("tp_btf/tcp_retransmit_skb")
int BPF_PROG(on_retransmit, struct sock* sk) {
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  if (!find_followed(cookie)) return 0;
  struct socket_event event = {0};
  event.before.cookie = cookie;
  event.kind = SOCKET_RETRANSMITTED;
  emit(&event);
  return 0;
}

// Loaded only by `leasewatch run`, whose every descendant has the shim.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  if (child->pid == child->tgid && is_watched(parent)) {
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

  // A socket that has yet to connect is closed too, and must not lose the entry that its connect is about to make.
  int added = BPF_CORE_READ(sk, __sk_common.skc_state) != TCP_CLOSE && !find_followed(cookie);
  if (added) follow_or_count(cookie, 0);
  struct tcp_sock* tcp = (struct tcp_sock*)sk;
  struct socket_state state = {0};
  state.cookie = cookie;
  state.tcp_state = BPF_CORE_READ(sk, __sk_common.skc_state);
  // Read after the entry was made, so that a socket that closes meanwhile leaves none behind.
  if (added && state.tcp_state == TCP_CLOSE) unfollow(cookie);
  state.retransmits = BPF_CORE_READ(tcp, total_retrans);
  state.unread_bytes = unread_bytes(BPF_CORE_READ(tcp, rcv_nxt), BPF_CORE_READ(tcp, copied_seq), state.tcp_state,
                                    state.tcp_state == TCP_CLOSE_WAIT);
  bpf_seq_write(context->meta->seq, &state, sizeof(state));
  return 0;
}
