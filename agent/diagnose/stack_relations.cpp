#include "agent/diagnose/stack_relations.h"

#include <algorithm>
#include <span>

#include "shim/table/layout.h"

namespace leasewatch {
namespace {

using Frames = std::vector<const Frame*>;

// A stack at the limit has lost its outermost frames, so it cannot be lined up with another.
bool may_be_cut(const Stack& stack) { return stack->depth + 8 >= table::kMaxStackDepth; }

bool is_application(const Frame* frame) { return frame->owner == Owner::application; }

// Outermost first. The runtime's own frames differ between a captured stack and a sampled one.
Frames frames_of(const Stack& stack, bool application_only) {
  Frames frames;
  for (const Frame* frame = stack.get(); frame != nullptr; frame = frame->caller.get()) {
    if (application_only ? is_application(frame) : frame->owner != Owner::plumbing) frames.push_back(frame);
  }
  std::ranges::reverse(frames);
  return frames;
}

auto first_difference(const Frames& a, const Frames& b) {
  return std::ranges::mismatch(a, b, {}, &Frame::location, &Frame::location);
}

std::string method_behind(const Frame* proxy) {
  if (proxy == nullptr || proxy->owner != Owner::generated) return {};
  std::string name = short_name(proxy->location.function);
  const size_t method = name.rfind('.');
  const size_t suffix = std::min(name.find("$$"), name.rfind('_', method));
  // A proxy for an interface has no class of the application in its name.
  if (method == std::string::npos || suffix == 0 || suffix > method) return {};
  return name.erase(suffix, method - suffix);
}

}  // namespace

Presence presence_of(const Stack& taken, const Stack& now) {
  if (!now) return Presence::inside;
  if (!taken) return now->application != nullptr ? Presence::inside : Presence::returned;
  const Frames before = frames_of(taken, true);
  const Frames after = frames_of(now, true);
  if (before.empty()) return Presence::inside;
  const std::string& site = before.back()->location.function;
  if (may_be_cut(taken) || may_be_cut(now)) {
    const auto is_site = [&](const Frame* frame) { return frame->location.function == site; };
    return std::ranges::any_of(after, is_site) ? Presence::inside : Presence::returned;
  }
  if (after.empty() || before.front()->location.function != after.front()->location.function) return Presence::left;
  const auto [was, is] = first_difference(before, after);
  if (was == before.end()) return Presence::inside;
  const bool later_in_site = was + 1 == before.end() && is != after.end() && (*is)->location.function == site &&
                             (*is)->location.line > (*was)->location.line;
  return later_in_site ? Presence::inside : Presence::returned;
}

Nesting nesting_of(const Stack& taken, const Stack& waiter) {
  const Frame* site = site_of(taken);
  if (site == nullptr || !waiter) return Nesting::none;
  const Frames outer = frames_of(taken, false);
  const Frames inner = frames_of(waiter, false);
  const auto [was, is] = first_difference(outer, inner);
  if (was == outer.end() || is == inner.end()) return Nesting::none;
  if ((*was)->depth > site->depth) {
    // Both are under one call at the site, as with a transaction manager. A later request can be there too, so the
    // waiter must have come back through the application.
    const auto calls_back = [](const Frame* frame) {
      return is_application(frame) || frame->owner == Owner::generated;
    };
    const bool at_its_proxy = (*is)->owner == Owner::generated;
    return !at_its_proxy && std::ranges::any_of(std::span(is + 1, inner.end()), calls_back) ? Nesting::certain
                                                                                            : Nesting::none;
  }
  const bool later =
      (*was)->location.function == (*is)->location.function && (*is)->location.line > (*was)->location.line;
  if (later && *was == site) return Nesting::certain;
  return later && is_application(*was) ? Nesting::after_helper : Nesting::none;
}

const Frame* called_by_site(const Stack& stack) {
  const Frame* site = site_of(stack);
  const Frame* frame = site != nullptr ? stack.get() : nullptr;
  while (frame != nullptr && frame->caller.get() != site) frame = frame->caller.get();
  return frame;
}

std::string short_name(std::string_view function) {
  const size_t method = function.rfind('.');
  if (method == std::string_view::npos || method == 0) return std::string(function);
  return std::string(function.substr(function.rfind('.', method - 1) + 1));
}

std::string method_behind_proxy(const Stack& stack) { return method_behind(called_by_site(stack)); }

std::string innermost_proxied_method(const Stack& stack) {
  for (const Frame* frame = stack.get(); frame != nullptr && frame != site_of(stack); frame = frame->caller.get()) {
    if (std::string method = method_behind(frame); !method.empty()) return method;
  }
  return {};
}

}  // namespace leasewatch
