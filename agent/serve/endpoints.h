#pragma once

#include "agent/monitor/incident_store.h"
#include "agent/monitor/monitor.h"
#include "agent/serve/http.h"

namespace leasewatch {

// What each URL shows.
class Endpoints {
 public:
  Endpoints(Monitor& monitor, std::optional<IncidentStore> incidents)
      : monitor_(&monitor), incidents_(std::move(incidents)) {}

  Response operator()(const Request& request);

 private:
  Response report(const Request& request);
  Response incident_list();
  Response incident(std::string_view name) const;

  Monitor* monitor_;
  std::optional<IncidentStore> incidents_;
  std::map<std::string, std::map<std::string, std::string>> listed_;  // a saved incident never changes
};

}  // namespace leasewatch
