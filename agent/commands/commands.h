#pragma once

// Each returns the exit status, or throws Error.

#include "agent/monitor/options.h"
#include "agent/render/text.h"
#include "agent/serve/server.h"
#include "agent/tables/discovery.h"

namespace leasewatch {

struct RunOptions {
  MonitorOptions monitor;
  WebOptions web;  // serves nothing without an address
  std::string report_path;
  std::vector<Kind> fail_on;
  std::string stacks = "all";
  std::vector<std::string> command;
};
int run_command(RunOptions options);

struct AgentOptions {
  MonitorOptions monitor;
  WebOptions web{std::string(kDefaultAddress)};
  Scope scope;
  std::string state_directory;
};
int agent_command(const AgentOptions& options);

// Where `report` and `top` get their reports: from the processes in scope, or with none, from an agent.
struct SourceOptions {
  MonitorOptions monitor;
  bool own_threshold = false;
  Scope scope;
  AgentAccess agent;
};

struct ReportOptions {
  SourceOptions source;
  bool json = false;
  bool verbose = false;
  bool list = false;
  std::string show;  // an incident's name, "latest", or a file
  std::string state_directory = "/var/lib/leasewatch";
};
int report_command(const ReportOptions& options);

int top_command(const SourceOptions& options);

struct AttachOptions {
  MonitorOptions monitor;
  int pid = 0;
  bool heap_scan = true;
};
int attach_command(AttachOptions options);

struct DoctorOptions {
  std::optional<int> pid;
  AgentAccess agent;
  std::string container_logs{kContainerLogs};
};
int doctor_command(const DoctorOptions& options);

}  // namespace leasewatch
