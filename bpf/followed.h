#pragma once

// The sockets that are followed, by cookie. Cookies are handed out in order, so nearly every socket has the slot that
// its cookie ends in to itself. That takes no call, lock or allocation. The few that find theirs taken go in a hash.

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

enum { SLOT_COUNT = 1 << 14 };

struct followed_socket {
  __u64 cookie;      // 0 in a free slot
  __u32 started_us;  // the low bits of the time of the connect; 0 for a socket that was found open
  __u32 pid;
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, SLOT_COUNT);
  __type(key, __u32);
  __type(value, struct followed_socket);
} slots SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 1 << 18);
  __type(key, __u64);
  __type(value, struct followed_socket);
} overflow SEC(".maps");

// The verifier turns a look-up in an array into arithmetic.
static __always_inline struct followed_socket* slot_of(__u64 cookie) {
  __u32 index = cookie % SLOT_COUNT;
  return bpf_map_lookup_elem(&slots, &index);
}

// A socket has no cookie until somebody asks for one, so most leave at the first line.
static __always_inline struct followed_socket* find_followed(__u64 cookie) {
  if (cookie == 0) return 0;
  struct followed_socket* slot = slot_of(cookie);
  if (slot && slot->cookie == cookie) return slot;
  __u64 key = cookie;
  return bpf_map_lookup_elem(&overflow, &key);
}

// False if there is no room.
static __always_inline int follow(__u64 cookie, __u32 started_us, __u32 pid) {
  struct followed_socket* slot = slot_of(cookie);
  if (slot && (slot->cookie == cookie || __sync_val_compare_and_swap(&slot->cookie, 0, cookie) == 0)) {
    slot->started_us = started_us;
    slot->pid = pid;
    return 1;
  }
  struct followed_socket socket = {cookie, started_us, pid};
  return bpf_map_update_elem(&overflow, &socket.cookie, &socket, BPF_ANY) == 0;
}

static __always_inline void unfollow(__u64 cookie) {
  struct followed_socket* slot = slot_of(cookie);
  if (slot && slot->cookie == cookie) {
    slot->started_us = 0;
    slot->cookie = 0;
  } else {
    __u64 key = cookie;
    bpf_map_delete_elem(&overflow, &key);
  }
}
