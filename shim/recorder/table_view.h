#pragma once

#include <algorithm>

#include "shim/recorder/growing_array.h"
#include "shim/table/layout.h"

namespace leasewatch::shim {

// The table as its writer maps it: the head whole, and each long array as far as it is in use.
class TableView {
  table::Head& head_;

 public:
  // Null, with errno set, if the system refuses.
  static table::Head* map_head(int fd);

  // It takes the head over. Check is_mapped() before any other use.
  TableView(table::Head& head, int fd);
  TableView(const TableView&) = delete;
  TableView& operator=(const TableView&) = delete;
  ~TableView() { unmap(&head_, sizeof head_); }

  bool is_mapped() const { return mapped_; }
  // From now on nothing that this process writes reaches the file.
  void leave();

  bool is_current(table::RouteId route) const {
    return route != 0 && table::is_generation_of(route, routes[route].occupancy.get());
  }

  // Whether callers have queued for its slots in the last second.
  bool is_contended(table::RouteId id) const {
    constexpr Millis kContendedForMs = 1000;
    const Millis queued_at = std::max(routes[id].contended_ms.get(), pools[routes[id].pool.get()].contended_ms.get());
    return queued_at != 0 && header.now_ms.get() - queued_at < kContendedForMs;
  }

  table::Header& header = head_.header;
  table::Forgotten& forgotten = head_.forgotten;
  decltype(head_.unseen)& unseen = head_.unseen;
  decltype(head_.facts)& facts = head_.facts;
  decltype(head_.looks)& looks = head_.looks;
  decltype(head_.idle_sockets)& idle_sockets = head_.idle_sockets;
  decltype(head_.recent_sockets)& recent_sockets = head_.recent_sockets;
  GrowingArray<table::Maker, table::kMaxMakers> makers;
  GrowingArray<table::Pool, table::kMaxPools> pools;
  GrowingArray<table::Route, table::kMaxRoutes> routes;
  GrowingArray<table::Lease, table::kMaxLeases> leases;
  GrowingArray<table::Site, table::kMaxSites> sites;
  GrowingArray<table::Frame, table::kMaxFrames> frames;
  GrowingArray<table::Cell<char>, table::kTextBytes> text;
  GrowingArray<table::History, table::kMaxRoutes> histories;

 private:
  void each_array(auto visit);

  bool mapped_ = true;
};

}  // namespace leasewatch::shim
