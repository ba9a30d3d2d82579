#pragma once

// How an adapter or a runtime describes itself: lines of `key=value`. All that the agent knows of a library comes this
// way. With `key@FRAME=value`, the value holds only where a frame that matches FRAME is on the stack in question, and
// the first such line wins. `FRAME&FRAME` needs both. Lines under one key are joined with a space. An agent ignores a
// key that it does not know.
//
// A frame pattern is the start of a function's name, or of a native module's file name. After `*` it may be anywhere
// in the function's name, and after `file:` anywhere in the file's path. Lists are separated by spaces.

#include <string_view>

#include "shim/table/vocabulary.h"

namespace leasewatch {

enum class Word : uint8_t {
  // Nouns.
  held,  // what a caller must give back
  peer,
  // Settings, as the user would search for them.
  route_limit,
  pool_limit,
  lease_timeout,
  connect_timeout,
  handshake_timeout,
  read_timeout,
  // Fixes, each the end of a sentence that begins "Fix: ".
  return_lease,
  keep_connection,  // for responses that are closed unread
  outlive_peer,     // for connections that the peer closes first
  library_fix,      // for slots that the library loses
  abort,            // for a close that reads a body to its end
  match_idle,       // for idle connections that the pool will not reuse
  shorten_hold,     // for holders that are busy with something else, by the stack that they are on now
  held_on,          // the same, by the stack that took the lease
  unnest,           // for a second lease inside the first
  resume,           // for holders that are on no thread
  // Whole sentences.
  evictor,  // why the client's own clean-up does not bring a lost lease back
  // What the lease was taken for, as in "for the transaction of Orders.place".
  scope,
  // A list of traits.
  knows,
  // Lists of frame patterns. The first five hold for the whole process, whoever gives them.
  library,      // leases on the application's behalf, so it is a site only where there is no application frame
  plumbing,     // never a site
  generated,    // never a site, and stands for the application's method of the same name
  test_runner,  // calls tests. The site is looked for only among the frames inside it
  build_tool,   // a library, whose own pools `run` leaves out
  own_io,       // the holder is using a connection of this pool
  closing,      // the holder is closing, and that reads a body
  network,      // the holder awaits a socket, though its thread is only parked
  task,         // the holder is a task, which can give up its thread and keep the lease
  passes_on,    // a framework hands the response back through the application's interceptors or filters
  closes_on_error,
  size,
};

struct WordEntry {
  std::string_view key;
  std::string_view otherwise;  // for a pool that does not say
};

inline constexpr PerEnum<Word, WordEntry> kWords{{{
    {"held", "connection"},
    {"peer", "upstream"},
    {"route_limit", "the limit per route"},
    {"pool_limit", "the pool's total"},
    {"lease_timeout", "a lease timeout"},
    {"connect_timeout", "a connect timeout"},
    {"handshake_timeout", ""},
    {"read_timeout", "a read timeout"},
    {"return_lease", "return the lease on every path"},
    {"keep_connection", "read each response to its end before returning the lease"},
    {"outlive_peer", "the pool's idle timeout"},
    {"library_fix", "upgrade the library"},
    {"abort", "abort the request and do not close it, when the rest of the body is not wanted"},
    {"match_idle", "make the pool treat these connections as alike"},
    {"shorten_hold", ""},
    {"held_on", ""},
    {"unnest", "finish and close the first before making the second call, or give the second a pool of its own"},
    {"resume", "ask for the connection on other threads than those that must resume its holders"},
    {"evictor", ""},
    {"scope", ""},
    {"knows", ""},
    {"library", ""},
    {"plumbing", ""},
    {"generated", ""},
    {"test_runner", ""},
    {"build_tool", ""},
    {"own_io", ""},
    {"closing", ""},
    {"network", ""},
    {"task", ""},
    {"passes_on", ""},
    {"closes_on_error", ""},
}}};

// What is true of a pool, and so what can be known of its leases.
enum class Trait : uint8_t {
  proves_leak,        // a collected handle does
  collector_returns,  // the slot of a lost lease comes back when its handle is collected
  reclaims_by_age,
  connects_in_background,
  blocks_thread,  // a wait does
  exchanges,      // its requests and responses are seen
  reclaimable,    // by `leasewatch reclaim`
  names_tasks,    // a holder is known by its task, and not by the thread that ran it
  size,
};

inline constexpr PerEnum<Trait, std::string_view> kTraitNames{{"proves_leak", "collector_returns", "reclaims_by_age",
                                                               "connects_in_background", "blocks_thread", "exchanges",
                                                               "reclaimable", "names_tasks"}};

}  // namespace leasewatch
