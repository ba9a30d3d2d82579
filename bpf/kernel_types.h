#pragma once

// The kernel's types, cut down to the fields that are read. CO-RE finds their offsets at load.

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
  __s64 counter;
} atomic64_t;

struct sock_common {
  atomic64_t skc_cookie;
  volatile unsigned char skc_state;
};

struct sock {
  struct sock_common __sk_common;
  __u16 sk_protocol;
  __u16 sk_type;
  int sk_err;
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
  struct file* file;
  struct sock* sk;
};

struct inode {
  unsigned short i_mode;
};

struct file {
  struct inode* f_inode;
  void* private_data;
};

struct task_struct {
  struct task_struct* group_leader;
  int pid;
  int tgid;
  struct bpf_local_storage* bpf_storage;
};

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task_file {
  struct bpf_iter_meta* meta;
  struct file* file;
};

#pragma clang attribute pop

enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT = 2, TCP_CLOSE = 7, TCP_CLOSE_WAIT = 8 };
enum { IPPROTO_TCP = 6, SOCK_STREAM = 1, S_IFMT = 0170000, S_IFSOCK = 0140000 };
