#include "agent/tables/pod_labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "agent/util/proc.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kShortestUid = 32;  // a static pod's is a hash, with no dashes
constexpr size_t kIdLength = 64;
constexpr size_t kLongestLinkStem = 251;

// "pod<UID>", or "kubepods-burstable-pod<UID with underscores>.slice".
std::string pod_uid_in(std::string_view name) {
  if (name.ends_with(".slice")) name.remove_suffix(std::string_view(".slice").size());
  const size_t mark = name.rfind("pod");
  if (mark == std::string_view::npos) return {};
  std::string uid(name.substr(mark + std::string_view("pod").size()));
  std::ranges::replace(uid, '_', '-');
  return uid.size() >= kShortestUid && uid.find_first_not_of("0123456789abcdef-") == std::string::npos ? uid : "";
}

// "<ID>", or "cri-containerd-<ID>.scope" and the like.
std::string container_id_in(std::string_view name) {
  if (name.ends_with(".scope")) name.remove_suffix(std::string_view(".scope").size());
  name.remove_prefix(name.find_last_not_of("0123456789abcdef") + 1);
  return std::string(name.size() == kIdLength ? name : "");
}

// Whoever owns a cgroup names those below it. So only the outermost container counts, and nothing in a user's session.
std::optional<PodContainer> outermost_container(std::string path) {
  std::ranges::replace(path, ':', '/');  // containerd may write "<pod slice>:cri-containerd:<ID>"
  std::istringstream names(path);
  PodContainer container;
  for (std::string name; std::getline(names, name, '/') && !name.starts_with("user@");) {
    if (container.pod_uid.empty()) {
      container.pod_uid = pod_uid_in(name);
    } else if (container.id = container_id_in(name); !container.id.empty()) {
      return container;
    }
  }
  return std::nullopt;
}

// The kubelet links "POD_NAMESPACE_CONTAINER-ID.log", cut to fit a file name, to "NAMESPACE_POD_UID/CONTAINER/N.log".
std::map<std::string, std::string> labels_from_link(const fs::path& link, const PodContainer& wanted) {
  std::error_code error;
  const fs::path logs = fs::read_symlink(link, error).parent_path();
  const std::string container = logs.filename();
  std::istringstream parts(logs.parent_path().filename());
  std::string space;
  std::string pod;
  std::string uid;
  for (std::string* part : {&space, &pod, &uid}) std::getline(parts, *part, '_');
  const std::string stem = fmt::format("{}_{}_{}-{}", pod, space, container, wanted.id).substr(0, kLongestLinkStem);
  if (uid != wanted.pod_uid || link.filename() != stem + ".log") return {};
  std::map<std::string, std::string> labels{{"namespace", printable(space)}, {"pod", printable(pod)}};
  // A name so long that none of the id is left could be that of any container in the pod.
  if (pod.size() + space.size() + container.size() + 3 < kLongestLinkStem) labels["container"] = printable(container);
  return labels;
}

}  // namespace

std::optional<PodContainer> pod_container_in(std::string_view cgroups) {
  std::istringstream lines{std::string(cgroups)};
  for (std::string line; std::getline(lines, line);) {
    if (auto container = outermost_container(line)) return container;
  }
  return std::nullopt;
}

std::optional<PodContainer> pod_container_of(int pid) { return pod_container_in(read_proc(pid, "cgroup")); }

std::map<std::string, std::string> pod_labels(const PodContainer& container, const std::string& log_directory) {
  std::map<std::string, std::string> best;
  std::error_code error;
  for (fs::directory_iterator link(log_directory, error); link != fs::directory_iterator(); link.increment(error)) {
    auto labels = labels_from_link(link->path(), container);
    if (labels.size() > best.size()) best = std::move(labels);
  }
  return best;
}

}  // namespace leasewatch
