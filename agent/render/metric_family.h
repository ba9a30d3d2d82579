#pragma once

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <map>
#include <ostream>

#include "agent/snapshot/names.h"

namespace leasewatch {

inline constexpr auto kGauge = prometheus::MetricType::Gauge;
inline constexpr auto kCounter = prometheus::MetricType::Counter;
inline constexpr auto kHistogram = prometheus::MetricType::Histogram;

// One metric's samples.
class Family {
 public:
  using Labels = std::map<std::string, std::string>;
  using ClientMetric = prometheus::ClientMetric;
  using Extra = std::vector<ClientMetric::Label>;

  Family(std::string_view name, prometheus::MetricType type, std::string_view help)
      : family_{{"leasewatch_" + std::string(name), std::string(help), type, {}}} {}

  void for_labels(const Labels& labels) { labels_ = &labels; }

  template <class Number>
  void add(Number value, Extra extra = {}) {
    ClientMetric& metric = start(std::move(extra));
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
  }

  template <class Enum>
  void add_each(const char* label, const Names<Enum>& names, const PerEnum<Enum, uint64_t>& counts) {
    for (size_t index = 0; index < names.size(); ++index) add(counts[index], {{label, std::string(names[index])}});
  }

  // Bounds and sum are in units of which there are `per_second` in a second.
  template <class Buckets, class Bounds>
  void add_histogram(const Buckets& buckets, const Bounds& bounds, uint64_t sum, double per_second) {
    ClientMetric::Histogram& histogram = start({}).histogram;
    histogram.sample_sum = static_cast<double>(sum) / per_second;
    for (size_t index = 0; index < buckets.size(); ++index) {
      histogram.sample_count += buckets[index];
      histogram.bucket.push_back({histogram.sample_count, index < bounds.size()
                                                              ? static_cast<double>(bounds[index]) / per_second
                                                              : std::numeric_limits<double>::infinity()});
    }
  }

  void write(std::ostream& out) const {
    if (!family_.front().metric.empty()) prometheus::TextSerializer().Serialize(out, family_);
  }

 private:
  ClientMetric& start(Extra extra) {
    ClientMetric& metric = family_.front().metric.emplace_back();
    if (labels_ != nullptr) {
      metric.label.reserve(labels_->size() + extra.size());
      for (const auto& [name, value] : *labels_) metric.label.push_back({name, value});
    }
    std::ranges::move(extra, std::back_inserter(metric.label));
    return metric;
  }

  std::vector<prometheus::MetricFamily> family_;
  const Labels* labels_ = nullptr;
};

}  // namespace leasewatch
