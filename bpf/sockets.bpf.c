// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Follows the outgoing TCP sockets of watched processes. No payload is read.

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "followed.h"
#include "kernel_types.h"
#include "sockets.h"

char program_license[] SEC("license") = "GPL";

const volatile int announce_connects = 0;

__u64 lost_events;
// How deep the agent's PID namespace is. list_sockets sets it, since it runs in the agent.
__u32 agent_level;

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

// A watched process is in the agent's PID namespace or below it, so it has an id at that level.
static __always_inline __u32 pid_for_agent(struct task_struct* task) {
  const char* ids =
      (const char*)BPF_CORE_READ(task, group_leader, thread_pid) + bpf_core_field_offset(struct pid, numbers);
  __u32 pid = 0;
  bpf_probe_read_kernel(&pid, sizeof(pid), ids + (__u64)agent_level * bpf_core_type_size(struct upid));
  return pid;
}

static __always_inline void read_peer(struct sock* sk, struct socket_address* peer) {
  if (bpf_core_field_exists(sk->__sk_common.skc_v6_daddr) && sk->__sk_common.skc_family == AF_INET6) {
    bpf_core_read(peer, sizeof(*peer), &sk->__sk_common.skc_v6_daddr);
  } else {
    peer->words[2] = bpf_htonl(0xffff);
    peer->words[3] = sk->__sk_common.skc_daddr;
  }
}

static __always_inline void name_socket(struct socket_event* event, struct sock* sk,
                                        const struct followed_socket* socket) {
  event->before.cookie = socket->cookie;
  // `ss` gives every socket a cookie, so an accepted one may be followed too. It has no peer to report.
  if (sk->sk_max_ack_backlog != 0) return;
  event->pid = socket->pid;
  event->peer_port = sk->__sk_common.skc_dport;
  read_peer(sk, &event->peer);
}

static __always_inline __u32 now_us(void) { return bpf_ktime_get_ns() / 1000; }

static __always_inline void follow_or_count(__u64 cookie, __u32 started_us, __u32 pid) {
  if (!follow(cookie, started_us, pid)) __sync_fetch_and_add(&lost_events, 1);
}

static __always_inline void follow_if_watched(struct sock* sk) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!is_watched(task) || sk->sk_protocol != IPPROTO_TCP) return;
  __u64 cookie = sk->__sk_common.skc_cookie.counter;
  __u32 pid = pid_for_agent(task);
  follow_or_count(cookie != 0 ? cookie : bpf_get_socket_cookie(sk), now_us(), pid);
  if (!announce_connects) return;
  struct socket_event event = {0};
  event.kind = SOCKET_OPENED;
  event.pid = pid;
  bpf_core_read(event.program, sizeof(event.program), &task->group_leader->comm);
  emit(&event);
}

static __always_inline int close_kind(int to, int error) {
  if (to == TCP_CLOSE_WAIT) return SOCKET_CLOSED_BY_PEER;
  return to == TCP_CLOSE && error != 0 ? SOCKET_BROKEN : SOCKET_CLOSED_BY_CLIENT;
}

static __always_inline void report_change(struct sock* sk, const struct followed_socket* socket, int from, int to) {
  struct tcp_sock* tcp = bpf_skc_to_tcp_sock(sk);
  if (!tcp) return;

  struct socket_event event = {0};
  name_socket(&event, sk, socket);
  event.before.tcp_state = from;
  event.before.retransmits = tcp->total_retrans;
  event.before.unread_bytes =
      unread_bytes(tcp->rcv_nxt, tcp->copied_seq, from, from == TCP_CLOSE_WAIT || to == TCP_CLOSE_WAIT);
  event.error = sk->sk_err;
  if (from == TCP_SYN_SENT) {
    // A simultaneous open goes by way of SYN_RECV.
    event.kind = to == TCP_CLOSE ? SOCKET_CONNECT_FAILED : SOCKET_CONNECTED;
    // TCP has just read the same clock, if the peer's answer came in.
    __s32 took_us = (__s32)((to == TCP_CLOSE ? now_us() : (__u32)tcp->tcp_mstamp) - socket->started_us);
    if (socket->started_us != 0 && took_us > 0) event.connect_us = took_us;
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
  struct followed_socket* socket = find_followed(sk->__sk_common.skc_cookie.counter);
  if (!socket) return 0;
  // Recent kernels also report an attempt that sent nothing, and then pass its error as a third argument.
  if (bpf_core_type_exists(btf_trace_tcp_retransmit_skb___with_error) && (int)ctx[2] != 0) return 0;
  struct socket_event event = {0};
  name_socket(&event, sk, socket);
  event.kind = SOCKET_RETRANSMITTED;
  emit(&event);
  return 0;
}

// Loaded only by `leasewatch run`, which watches its every descendant.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  if (child->pid == child->tgid && is_watched(parent)) {
    bpf_task_storage_get(&watched, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
  }
  return 0;
}

// A pool's socket has a cookie. One that has none cannot be given one from here, so it is only listed.
static __always_inline void follow_found(struct sock* sk, __u64 cookie, struct task_struct* task) {
  // A socket that has yet to connect is closed too, and must not lose the entry that its connect is about to make.
  if (cookie == 0 || sk->__sk_common.skc_state == TCP_CLOSE || find_followed(cookie)) return;
  follow_or_count(cookie, 0, pid_for_agent(task));
  // Read after the entry was made, so that a socket that closes meanwhile leaves none behind.
  if (sk->__sk_common.skc_state == TCP_CLOSE) unfollow(cookie);
}

static __always_inline void read_connection(struct sock* sk, struct listed_socket* listed) {
  struct tcp_sock* tcp = (struct tcp_sock*)sk;
  int state = sk->__sk_common.skc_state;
  listed->state.tcp_state = state;
  listed->state.retransmits = BPF_CORE_READ(tcp, total_retrans);
  // Read before what was received, so that the difference cannot come out below zero.
  listed->read_position = BPF_CORE_READ(tcp, copied_seq);
  listed->state.unread_bytes =
      unread_bytes(BPF_CORE_READ(tcp, rcv_nxt), listed->read_position, state, state == TCP_CLOSE_WAIT);
  listed->peer_port = sk->__sk_common.skc_dport;
  read_peer(sk, &listed->peer);
}

// Lists one process's outgoing and listening TCP sockets.
SEC("iter/task_file")
int list_sockets(struct bpf_iter__task_file* context) {
  agent_level = bpf_get_current_task_btf()->thread_pid->level;
  struct task_struct* task = context->task;
  struct file* file = context->file;
  if (!task || !file) return 0;
  struct socket* socket = bpf_sock_from_file(file);
  if (!socket) return 0;
  struct sock* sk = socket->sk;
  if (!sk || sk->sk_type != SOCK_STREAM) return 0;

  struct listed_socket listed = {0};
  listed.inode = file->f_inode->i_ino;
  listed.local_port = sk->__sk_common.skc_num;
  listed.has_backlog = sk->sk_max_ack_backlog != 0;
  if (sk->__sk_common.skc_state == TCP_LISTEN) {
    // Go listens with MPTCP, and accepts plain TCP on it.
    if (sk->sk_protocol != IPPROTO_TCP && sk->sk_protocol != IPPROTO_MPTCP) return 0;
    listed.state.tcp_state = TCP_LISTEN;
  } else {
    listed.state.cookie = sk->__sk_common.skc_cookie.counter;
    // An accepted socket inherits its listener's backlog, and matters only if a pool may have leased it.
    if (sk->sk_protocol != IPPROTO_TCP || (listed.has_backlog && listed.state.cookie == 0)) return 0;
    follow_found(sk, listed.state.cookie, task);
    read_connection(sk, &listed);
  }
  bpf_seq_write(context->meta->seq, &listed, sizeof(listed));
  return 0;
}
