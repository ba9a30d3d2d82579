#include "agent/render/json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "agent/util/error.h"
#include "agent/util/text.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

using Json = nlohmann::json;

// Each record's keys are listed once, for both directions.
template <class Record, class Visit>
void each_field(Record& record, Visit visit) {
  using Type = std::remove_const_t<Record>;
#define FIELD(name) visit(#name, record.name)
  if constexpr (std::is_same_v<Type, Location>) {
    FIELD(function), FIELD(file), FIELD(line);
  } else if constexpr (std::is_same_v<Type, Finding>) {
    FIELD(kind), FIELD(active), FIELD(count), FIELD(pid), FIELD(service), FIELD(pool), FIELD(client), FIELD(route);
    FIELD(site), FIELD(stack), FIELD(waiter_stack), FIELD(evidence), FIELD(certainty), FIELD(headline), FIELD(summary);
    FIELD(advice);
  } else if constexpr (std::is_same_v<Type, LeaseGroup>) {
    FIELD(count), FIELD(site), FIELD(stack), FIELD(phase), FIELD(status), FIELD(oldest_ms), FIELD(newest_ms);
    FIELD(past_deadline), FIELD(before_attach), FIELD(estimated), FIELD(threads), FIELD(timeouts), FIELD(sockets);
    FIELD(unread_bytes);
  } else if constexpr (std::is_same_v<Type, SocketReport>) {
    FIELD(leased), FIELD(idle), FIELD(unread_bytes), FIELD(connects), FIELD(closes), FIELD(retransmits);
  } else if constexpr (std::is_same_v<Type, TimelinePoint>) {
    FIELD(seconds_ago), FIELD(leased), FIELD(waiting), FIELD(timeouts);
  } else if constexpr (std::is_same_v<Type, RouteReport>) {
    FIELD(pid), FIELD(service), FIELD(labels), FIELD(pool), FIELD(client), FIELD(route), FIELD(status), FIELD(exited);
    FIELD(open_pools), FIELD(limit), FIELD(pool_limit), FIELD(leased), FIELD(pool_leased), FIELD(idle), FIELD(waiting);
    FIELD(leases), FIELD(wait_timeouts), FIELD(reused), FIELD(discarded), FIELD(retries), FIELD(leaked);
    FIELD(abandoned_withdrawn), FIELD(stacks_skipped), FIELD(releases), FIELD(timeouts), FIELD(holders), FIELD(waiters);
    FIELD(sockets), FIELD(timeline);
  } else if constexpr (std::is_same_v<Type, Unseen>) {
    FIELD(pid), FIELD(service), FIELD(client), FIELD(reason);
  } else {
    FIELD(schema), FIELD(time), FIELD(kernel), FIELD(kernel_reason), FIELD(abandoned_after_ms), FIELD(processes);
    FIELD(findings), FIELD(routes), FIELD(unseen), FIELD(dropped);
  }
#undef FIELD
}

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_same_v<T, Kind>) {
    return kKindNames[value];
  } else if constexpr (std::is_same_v<T, Stack>) {
    Json frames = Json::array();
    for (const Frame* frame = value.get(); frame != nullptr; frame = frame->caller.get())
      frames.push_back(encode(frame->location));
    return frames;
  } else if constexpr (kIs<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIs<T, std::variant>) {
    return std::visit([](const auto& held) { return encode(held); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(encode(item));
    return items;
  } else {
    Json object = Json::object();
    const auto put = [&](const auto& key, const auto& field) { object[key] = encode(field); };
    if constexpr (kIs<T, std::map>) {
      for (const auto& [key, field] : value) put(key, field);
    } else {
      each_field(value, put);
    }
    return object;
  }
}

// A saved file may have been edited, so its text is made safe for a terminal as a table's is. Advice has lines.
std::string safe_lines(std::string_view text) {
  std::string safe;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    safe += printable(text.substr(0, end)) + '\n';
  }
  return safe + printable(text);
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    // A report has whole numbers only, and converting a large fraction to one is undefined.
    if (json.is_number_float()) throw Error(json.dump() + " is not a whole number");
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = safe_lines(json.get_ref<const std::string&>());
  } else if constexpr (std::is_same_v<T, Kind>) {
    const std::optional<Kind> kind = kind_named(json.get_ref<const std::string&>());
    if (!kind) throw Error("it has a kind of finding that this leasewatch does not know: " + printable(json.dump()));
    value = *kind;
  } else if constexpr (std::is_same_v<T, Stack>) {
    std::vector<Location> frames;
    decode(json, frames);
    frames.resize(std::min<size_t>(frames.size(), table::kMaxStackDepth));
    for (const Location& frame : std::views::reverse(frames)) value = push_frame(value, frame, Owner::plumbing);
  } else if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (std::is_same_v<T, Fact>) {
    if (json.is_boolean()) value = false;
    if (json.is_number()) value = int64_t{0};
    if (json.is_string()) value = std::string();
    if (json.is_object()) value = Tally();
    if (json.is_array()) value = std::vector<std::string>();
    std::visit([&](auto& held) { decode(json, held); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, field] : json.get_ref<const Json::object_t&>()) decode(field, value[printable(key)]);
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    each_field(value, [&](const char* key, auto& field) {
      if (const auto found = object.find(key); found != object.end()) decode(found->second, field);
    });
  }
}

}  // namespace

std::string to_json(const Report& report, bool indented) {
  if (indented) return encode(report).dump(2) + '\n';
  // A tree of the whole report would take ten times the memory of its text.
  std::string text;
  each_field(report, [&]<class Field>(const char* key, const Field& field) {
    text += fmt::format("{}\"{}\":", text.empty() ? '{' : ',', key);
    if constexpr (kIs<Field, std::vector>) {
      text += '[';
      for (const auto& item : field) text += (text.back() == '[' ? "" : ",") + encode(item).dump();
      text += ']';
    } else {
      text += encode(field).dump();
    }
  });
  return text + "}\n";
}

std::string to_json(const std::vector<std::map<std::string, std::string>>& rows) { return encode(rows).dump() + '\n'; }

Report report_from_json(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (!json.contains("schema")) throw Error("it has no \"schema\" key");
    if (json["schema"] != kReportSchema) {
      throw Error(fmt::format("its schema is {}, and this leasewatch reads {}",
                              json["schema"].is_number() ? json["schema"].dump() : "no number", kReportSchema));
    }
    Report report;
    decode(json, report);
    return report;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(printable(message.substr(message.find("] ") + 2)));
  }
}

}  // namespace leasewatch
