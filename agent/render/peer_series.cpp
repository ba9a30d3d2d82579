#include "agent/render/peer_series.h"

#include <sstream>

#include "agent/diagnose/unclosed_sockets.h"
#include "agent/render/metric_family.h"

namespace leasewatch {
namespace {

// Past the cap there is this much room for each service's "other" and for trouble. Then all share one series.
constexpr size_t kSpareSeries = 256;

Family::Labels service_of(const Process& process) {
  Family::Labels labels = process.labels;
  labels["service"] = process.service;
  return labels;
}

}  // namespace

PeerSeries::Series& PeerSeries::series_for(const Process& process, const Peer& peer, bool troubled, Millis now) {
  const Labels service = service_of(process);
  Labels labels = service;
  labels["peer"] = peer.name;
  if (!series_.contains(labels)) {
    const auto has = peers_per_service_.find(service);
    const bool room =
        series_.size() < kMostPeers && (has == peers_per_service_.end() || has->second < kPeersPerService);
    const bool full = series_.size() >= kMostPeers + kSpareSeries;
    if (full || !(room || troubled)) labels["peer"] = kOtherPeers;
    if (full && !series_.contains(labels)) labels = {{"service", "other"}, {"peer", "other"}};
  }
  const auto [entry, is_new] = series_.try_emplace(labels);
  labels.erase("peer");
  if (is_new) ++peers_per_service_[labels];
  entry->second.fed_ms = now;
  return entry->second;
}

void PeerSeries::expire(Millis now) {
  std::erase_if(series_, [&](const auto& entry) {
    if (now - entry.second.fed_ms <= kKeepQuietMs) return false;
    Labels service = entry.first;
    service.erase("peer");
    if (--peers_per_service_[service] == 0) peers_per_service_.erase(service);
    return true;
  });
}

void PeerSeries::count(const Process& process, Millis now) {
  for (const Peer& peer : process.peers) {
    if (peer.new_counts != SocketCounts{}) series_for(process, peer, false, now).counts += peer.new_counts;
  }
}

std::string PeerSeries::to_metrics(const std::vector<const Process*>& live, const Settings& settings, Millis now) {
  for (auto& [labels, series] : series_) series.gauges = {};
  std::map<Labels, uint64_t> kernel_only;
  for (const Process* process : live) {
    if (process->kernel_only) ++kernel_only[service_of(*process)];
    for (const Peer& peer : process->peers) {
      if (peer.open.empty()) continue;
      const uint64_t stalled = long_stalled(peer, settings);
      Gauges& gauges = series_for(*process, peer, stalled != 0, now).gauges;
      for (const auto& [state, count] : peer.open) gauges.open[state] += count;
      gauges.stalled += stalled;
      gauges.unread_bytes += peer.unread_bytes;
    }
  }
  expire(now);

  std::ostringstream out;
  const auto write = [&out](const auto& by_labels, Family family, auto fill) {
    for (const auto& [labels, values] : by_labels) {
      family.for_labels(labels);
      fill(family, values);
    }
    family.write(out);
  };
  write(kernel_only, {"kernel_only_processes", kGauge, "Watched processes of which only the sockets are known."},
        [](Family& f, uint64_t count) { f.add(count); });
  write(series_, {"peer_sockets", kGauge, "Open outgoing sockets that no known pool owns, by TCP state."},
        [](Family& f, const Series& s) {
          for (const auto& [state, count] : s.gauges.open) f.add(count, {{"state", std::string(state)}});
        });
  write(series_,
        {"peer_stalled_sockets", kGauge, "Those that have had unread data or been in CLOSE_WAIT for the threshold."},
        [](Family& f, const Series& s) { f.add(s.gauges.stalled); });
  write(series_, {"peer_unread_bytes", kGauge, "Bytes that wait in the kernel on those sockets."},
        [](Family& f, const Series& s) { f.add(s.gauges.unread_bytes); });
  write(series_, {"peer_connects_total", kCounter, "TCP connects that no known pool made, by result."},
        [](Family& f, const Series& s) { f.add_each("result", kConnectResultNames, s.counts.connects); });
  write(series_, {"peer_closes_total", kCounter, "Those connections closed, by what closed them first."},
        [](Family& f, const Series& s) { f.add_each("by", kClosedByNames, s.counts.closes); });
  write(series_, {"peer_retransmits_total", kCounter, "TCP retransmits on those connections."},
        [](Family& f, const Series& s) { f.add(s.counts.retransmits); });
  return std::move(out).str();
}

}  // namespace leasewatch
