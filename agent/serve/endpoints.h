#pragma once

#include "agent/monitor/incident_store.h"
#include "agent/monitor/monitor.h"
#include "agent/serve/http.h"

namespace leasewatch {

// What each URL shows.
class Endpoints {
 public:
  // `shim_path` is for the page's hint on how to start a service.
  Endpoints(Monitor& monitor, std::optional<IncidentStore> incidents, std::string shim_path = {})
      : monitor_(&monitor), incidents_(std::move(incidents)), shim_path_(std::move(shim_path)) {}

  Response operator()(const Request& request);

 private:
  Response report(const Request& request);
  Response incident_list();
  Response incident(std::string_view name) const;

  Monitor* monitor_;
  std::optional<IncidentStore> incidents_;
  std::string shim_path_;
  std::map<std::string, IncidentSummary> listed_;  // a saved incident never changes
};

}  // namespace leasewatch
