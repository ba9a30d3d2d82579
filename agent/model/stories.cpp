// Gathers findings under their routes, and routes whose holders wait on one another into one story.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "agent/model/verdict_parts.h"

namespace leasewatch {
namespace {

// Past this, a chain is told in parts. Only an edited report has one so long.
constexpr size_t kLongestChain = 16;

// What puts a story ahead of another, before its findings' rank does.
enum class Urgency : uint8_t { explained_harm, unexplained_harm, finding, symptom, ended, none };

struct Node {
  Step step;
  std::string_view name;
  Urgency urgency = Urgency::none;
  uint64_t place = 0;  // among those as urgent
  Tone tone = Tone::quiet;
  const Finding* cause = nullptr;  // its worst active finding, unless that is only waste
  Node* waits_on = nullptr;
  bool awaited = false;
};

using Nodes = std::map<RouteKey, Node>;

Urgency urgency_of(const RouteReport& route, bool explained) {
  const bool harmed = route.health >= RouteHealth::failing;
  if (explained) return harmed ? Urgency::explained_harm : Urgency::finding;
  if (harmed) return Urgency::unexplained_harm;
  return in_trouble(route.health) || route.unjudged != 0 ? Urgency::symptom : Urgency::none;
}

Nodes gather(const Report& report) {
  Nodes nodes;
  for (size_t index = 0; index < report.findings.size(); ++index) {
    const Finding& finding = report.findings[index];
    if (is_risk(finding)) continue;
    Node& node = nodes[key_of(finding)];
    node.step.findings.push_back(index);
    node.tone = std::max(node.tone, finding.tone);
    if (node.step.findings.size() != 1) continue;
    node.name = finding.route;
    node.place = index;
    node.urgency = finding.active ? Urgency::finding : Urgency::ended;
    if (finding.active && kKinds[finding.kind].nature != Nature::waste) node.cause = &finding;
  }
  std::set<std::string_view> awaited;
  for (const Finding& finding : report.findings) {
    if (finding.caused_by) awaited.insert(finding.caused_by->route);
  }
  for (size_t index = 0; index < report.routes.size(); ++index) {
    const RouteReport& route = report.routes[index];
    if (urgency_of(route, false) == Urgency::none && !awaited.contains(route.route) && !nodes.contains(key_of(route)))
      continue;
    Node& node = nodes[key_of(route)];
    if (node.step.route) continue;
    node.step.route = index;
    node.name = route.route;
    if (route.tone > Tone::good) node.tone = std::max(node.tone, route.tone);
    if (node.step.findings.empty()) node.place = report.findings.size() + index;
    node.urgency = std::min(node.urgency, urgency_of(route, node.cause != nullptr));
  }
  return nodes;
}

// The way from a node to its root, both included.
std::vector<Node*> path_from(Node& node) {
  std::vector<Node*> path{&node};
  while (path.back()->waits_on != nullptr && path.size() < kLongestChain) path.push_back(path.back()->waits_on);
  return path;
}

void link(const Report& report, Nodes& nodes) {
  std::map<RouteKey, Node*> by_name;  // `caused_by` names no client
  for (auto& [key, node] : nodes)
    by_name.try_emplace({std::get<0>(key), std::get<1>(key), {}, std::get<3>(key)}, &node);
  for (const Finding& finding : report.findings) {
    if (!finding.active || !finding.caused_by || is_risk(finding)) continue;
    const auto awaited = by_name.find({finding.pid, finding.caused_by->pool, {}, finding.caused_by->route});
    Node& node = nodes.at(key_of(finding));
    if (awaited == by_name.end() || node.waits_on != nullptr) continue;
    // Two pools can wait on each other, and then the worse finding's route counts as the victim.
    const std::vector<Node*> path = path_from(*awaited->second);
    if (path.size() == kLongestChain || std::ranges::count(path, &node) != 0) continue;
    node.waits_on = awaited->second;
    awaited->second->awaited = true;
  }
}

std::string describe_chain(const std::vector<const Node*>& members) {
  const Node& root = *members.front();
  std::string text = root.cause != nullptr
                         ? fmt::format("The root cause is {} on {}.", kKindNames[root.cause->kind], root.name)
                         : fmt::format("The chain starts at {}.", root.name);
  for (const Node* member : members | std::views::drop(1))
    text += fmt::format(" The holders of {} wait on {}.", member->name, member->waits_on->name);
  return text;
}

Story tell(std::vector<const Node*> members) {
  Story story{.tone = Tone::quiet};
  // A root with nothing wrong of its own, or only waste, is no headline. The victim's finding already names it.
  const Node& root = *members.front();
  if (root.urgency >= Urgency::ended || (root.urgency == Urgency::finding && root.cause == nullptr)) {
    std::ranges::rotate(members, members.begin() + 1);
  } else if (members.size() > 1) {
    story.chain = describe_chain(members);
  }
  for (const Node* member : members) {
    story.tone = std::max(story.tone, member->tone);
    story.steps.push_back(member->step);
  }
  return story;
}

}  // namespace

std::vector<Story> stories_of(const Report& report) {
  Nodes nodes = gather(report);
  link(report, nodes);
  std::vector<Node*> told;
  for (auto& [key, node] : nodes) {
    if (node.urgency != Urgency::none || node.awaited) told.push_back(&node);
  }
  std::ranges::sort(told, {}, [](const Node* node) { return std::pair(node->urgency, node->place); });

  // A story takes the place of its most urgent member.
  std::vector<std::multimap<size_t, const Node*>> by_depth;
  std::map<const Node*, size_t> story_of_root;
  for (Node* node : told) {
    const std::vector<Node*> path = path_from(*node);
    const auto [entry, is_new] = story_of_root.try_emplace(path.back(), by_depth.size());
    if (is_new) by_depth.emplace_back();
    by_depth[entry->second].emplace(path.size(), node);
  }
  std::vector<Story> stories;
  stories.reserve(by_depth.size());
  for (const auto& members : by_depth) {
    const auto in_order = std::views::values(members);
    stories.push_back(tell({in_order.begin(), in_order.end()}));
  }
  return stories;
}

}  // namespace leasewatch
