#pragma once

// Names a process's pod from what the process cannot choose: its cgroup, and the kubelet's links to container logs.

#include <map>
#include <optional>
#include <string>

namespace leasewatch {

struct PodContainer {
  std::string pod_uid;
  std::string id;
  bool operator==(const PodContainer&) const = default;
};

// Reads the text of /proc/PID/cgroup. Nothing outside a pod.
std::optional<PodContainer> pod_container_in(std::string_view cgroups);
std::optional<PodContainer> pod_container_of(int pid);

// `namespace`, `pod` and `container`. Empty if the directory has no link for this container.
std::map<std::string, std::string> pod_labels(const PodContainer& container, const std::string& log_directory);

}  // namespace leasewatch
