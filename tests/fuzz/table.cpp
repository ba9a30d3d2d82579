// Overwrites parts of a real table, and takes the result through every stage of the agent.

#include <fuzzer/FuzzedDataProvider.h>

#include <cstring>
#include <span>

#include "agent/diagnose/tracker.h"
#include "agent/model/verdicts.h"
#include "agent/render/json.h"
#include "agent/render/metrics.h"
#include "agent/render/text.h"
#include "agent/sockets/ledger.h"
#include "tests/unit/rig.h"

namespace leasewatch::test {
namespace {

// A starved pool with every sort of holder, so that small changes reach deep into diagnosis.
void fill(Rig& rig) {
  shim::Leases& leases = rig.recorder.leases;
  std::vector<std::pair<shim::LeaseId, Activity>> open;
  for (const char* name : {"http://a:80", "http://b:80"}) {
    const table::RouteId route = rig.route(name, 4);
    for (uint32_t index = 0; index < 70; ++index) leases.release(rig.lease(route), index % 2 == 0);
    for (uint32_t index = 0; index < 6; ++index) {
      const shim::LeaseId lease = leases.wait(route, 1000, index % 2);
      if (index < 4) leases.grant(lease);
      leases.bind(lease, route * 10 + index);
      leases.sending(lease, kTimeoutUnlimited);
      if (index % 2 == 0) leases.responded(lease, 503);
      if (index == 0) leases.prove_leaked(lease);
      open.emplace_back(lease, index % 2 == 0 ? Activity::idle : Activity::reading);
      rig.recorder.inspector.describe(
          lease, rig.recorder.stacks.push(rig.stack("Shop.main"), Runtime::jvm, "Shop.fetch", "Shop.java", index),
          "worker");
    }
  }
  for (int tick = 0; tick < 16; ++tick) {
    for (const auto& [lease, activity] : open) rig.recorder.inspector.observe(lease, activity, 0);
    rig.tick(250);
  }
}

template <class Array>
std::span<std::byte> first(Array& array, size_t count) {
  return std::as_writable_bytes(std::span(array.data(), count));
}

// Scanning a whole array of zeros takes hundreds of times as long as an ordinary run.
void keep_counts_small(table::Header& header) {
  constexpr uint32_t kMost = 24;
  for (table::Cell<uint32_t>* count : {&header.pools, &header.routes, &header.leases, &header.sites, &header.unseen,
                                       &header.facts, &header.frames, &header.idle_sockets}) {
    count->set(std::min(count->get(), kMost));
  }
  for (table::Cell<uint64_t>* count : {&header.sockets_bound, &header.looks})
    count->set(std::min<uint64_t>(count->get(), kMost));
}

// An output costs several times as much as reading and diagnosis together, so few runs have one.
void render(const Process& process, const Report& report, size_t lot) {
  constexpr size_t kRunsPerOutput = 32;
  if (lot % kRunsPerOutput == 0) {
    const std::string text = to_text(report_lines(report, {true, true, 80}), {.width = 80});
    if (text.find('\x1b') != std::string::npos) std::abort();
  } else if (lot % kRunsPerOutput == 1) {
    report_from_json(to_json(report));
  } else if (lot % kRunsPerOutput == 2) {
    SeriesBook series(10);
    series.add(process, report, 0);
    to_metrics(series, {true, 1});
  }
}

// `lot` is a hash of the input: a run can be repeated, and yet the fuzzer cannot drift towards the costly ones.
void take_through_the_agent(table::Table& table, size_t lot) {
  constexpr size_t kRunsPerWholeScan = 1021;
  if (lot % kRunsPerWholeScan != 0) keep_counts_small(table.header);
  Process process = TableReader(table).read().value_or(Process{});
  SocketLedger ledger;
  ledger.learn(process, 0);
  ledger.annotate(process);
  Tracker tracker(0);
  tracker.update(process, diagnose(process, {.abandoned_after_ms = 1000}));
  Report report = describe_process(process);
  tracker.add_findings(report.findings);
  bound_detail(report);
  make_verdicts(report);
  render(process, report, lot);
}

}  // namespace
}  // namespace leasewatch::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch::test;
  static Rig rig;
  leasewatch::table::Table& table = rig.table;
  static const std::array regions{std::as_writable_bytes(std::span(&table.header, 1)),
                                  first(table.unseen, 1),
                                  first(table.facts, 1),
                                  first(table.looks, 2),
                                  first(table.makers, 2),
                                  std::as_writable_bytes(std::span(&table.forgotten, 1)),
                                  first(table.pools, 3),
                                  first(table.routes, 4),
                                  first(table.leases, 14),
                                  first(table.sites, 8),
                                  first(table.frames, 12),
                                  first(table.text, 160),
                                  first(table.idle_sockets, 2),
                                  first(table.recent_sockets, 8),
                                  first(table.histories[1].seconds, 6),
                                  first(table.histories[2].seconds, 6),
                                  first(table.histories[2].minutes, 2)};
  static const std::vector<std::vector<std::byte>> originals = [] {
    fill(rig);
    std::vector<std::vector<std::byte>> copies;
    copies.reserve(regions.size());
    for (const std::span<std::byte> region : regions) copies.emplace_back(region.begin(), region.end());
    return copies;
  }();

  for (size_t index = 0; index < regions.size(); ++index) std::ranges::copy(originals[index], regions[index].begin());
  FuzzedDataProvider input(data, size);
  while (input.remaining_bytes() != 0) {
    const std::span<std::byte> region = input.PickValueInArray(regions);
    const std::span<std::byte> target = region.subspan(input.ConsumeIntegralInRange<size_t>(0, region.size() - 1));
    input.ConsumeData(target.data(), std::min(target.size(), input.ConsumeIntegralInRange<size_t>(1, 8)));
  }
  take_through_the_agent(table, std::hash<std::string_view>{}({reinterpret_cast<const char*>(data), size}));
  return 0;
}
