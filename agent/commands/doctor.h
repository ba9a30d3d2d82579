#pragma once

#include "agent/serve/server.h"
#include "agent/tables/discovery.h"

namespace leasewatch {

struct DoctorOptions {
  std::optional<int> pid;
  AgentAccess agent;
  std::string container_logs{kContainerLogs};
};
int doctor_command(const DoctorOptions& options);

}  // namespace leasewatch
