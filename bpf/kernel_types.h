#pragma once

// The kernel's types, cut down to the fields that are read. CO-RE finds their offsets at load.

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  __s64 counter;
} atomic64_t;

struct in6_addr {
  __u32 words[4];
};

struct sock_common {
  __be32 skc_daddr;
  __be16 skc_dport;
  __u16 skc_num;
  unsigned short skc_family;
  struct in6_addr skc_v6_daddr;
  atomic64_t skc_cookie;
  volatile unsigned char skc_state;
};

struct sock {
  struct sock_common __sk_common;
  __u16 sk_protocol;
  __u16 sk_type;
  int sk_err;
  __u32 sk_max_ack_backlog;
};

struct inet_connection_sock {
  struct {
    __u32 lrcvtime;
  } icsk_ack;
};

struct tcp_sock {
  struct inet_connection_sock inet_conn;
  __u32 rcv_nxt;
  __u32 copied_seq;
  __u32 total_retrans;
  __u64 tcp_mstamp;
};

struct socket {
  struct sock* sk;
};

struct inode {
  unsigned long i_ino;
};

struct file {
  struct inode* f_inode;
};

struct upid {
  int nr;
};

struct pid {
  unsigned int level;
  struct upid numbers[];
};

struct task_struct {
  struct task_struct* group_leader;
  int pid;
  int tgid;
  char comm[16];
  struct pid* thread_pid;
  struct bpf_local_storage* bpf_storage;
};

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task_file {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
  struct file* file;
};

#pragma clang attribute pop

// It exists only if the kernel's has as many arguments. A name that an older kernel lacks altogether would not do:
// libbpf would then search the modules, which takes CAP_SYS_ADMIN.
struct sk_buff {};
typedef void (*btf_trace_tcp_retransmit_skb___with_error)(void*, const struct sock*, const struct sk_buff*, int);

enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT = 2, TCP_CLOSE = 7, TCP_CLOSE_WAIT = 8, TCP_LISTEN = 10 };
enum { IPPROTO_TCP = 6, IPPROTO_MPTCP = 262, SOCK_STREAM = 1, AF_INET6 = 10 };
