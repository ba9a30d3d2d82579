#include "agent/render/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/serializer.hpp>
#include <ranges>
#include <utility>

#include "agent/model/verdicts.h"
#include "agent/util/error.h"
#include "agent/util/text.h"
#include "shim/table/layout.h"

namespace leasewatch {
namespace {

namespace json = boost::json;

// Each record's keys are listed once, for both directions, in the order in which they are written.
template <class Record, class Visit>
void each_field(Record& record, Visit visit) {
  using Type = std::remove_const_t<Record>;
#define FIELD(name) visit(#name, record.name)
  if constexpr (std::is_same_v<Type, Location>) {
    FIELD(file), FIELD(function), FIELD(line);
  } else if constexpr (std::is_same_v<Type, Finding>) {
    FIELD(active), FIELD(advice), FIELD(certainty), FIELD(client), FIELD(count), FIELD(evidence), FIELD(headline);
    FIELD(kind), FIELD(labels), FIELD(pid), FIELD(pool), FIELD(route), FIELD(service), FIELD(site), FIELD(stack),
        FIELD(summary);
    FIELD(waiter_stack), FIELD(site_note), FIELD(busy_at), FIELD(busy_stack), FIELD(busy_note), FIELD(doing);
    FIELD(caused_by), FIELD(ended_ago_ms), FIELD(reclaimed), FIELD(tests), FIELD(known), FIELD(rank), FIELD(tone);
  } else if constexpr (std::is_same_v<Type, RouteName>) {
    FIELD(pool), FIELD(route);
  } else if constexpr (std::is_same_v<Type, HoldTime>) {
    FIELD(looks), FIELD(site);
  } else if constexpr (std::is_same_v<Type, LeaseGroup>) {
    FIELD(before_attach), FIELD(count), FIELD(estimated), FIELD(newest_ms), FIELD(oldest_ms), FIELD(past_deadline);
    FIELD(phase), FIELD(site), FIELD(sockets), FIELD(stack), FIELD(status), FIELD(threads), FIELD(timeouts);
    FIELD(unread_bytes), FIELD(busy_at), FIELD(busy_stack), FIELD(doing), FIELD(why_no_site);
  } else if constexpr (std::is_same_v<Type, SocketReport>) {
    FIELD(closes), FIELD(connects), FIELD(idle), FIELD(leased), FIELD(retransmits), FIELD(unread_bytes);
  } else if constexpr (std::is_same_v<Type, TimelinePoint>) {
    FIELD(leased), FIELD(seconds_ago), FIELD(timeouts), FIELD(waiting);
  } else if constexpr (std::is_same_v<Type, RouteReport>) {
    FIELD(abandoned_withdrawn), FIELD(client), FIELD(discarded), FIELD(exited), FIELD(holders), FIELD(idle);
    FIELD(labels), FIELD(leaked), FIELD(leased), FIELD(leases), FIELD(limit), FIELD(open_pools), FIELD(pid);
    FIELD(pool), FIELD(pool_leased), FIELD(pool_limit), FIELD(releases), FIELD(retries), FIELD(reused), FIELD(route);
    FIELD(service), FIELD(sockets), FIELD(stacks_skipped), FIELD(status), FIELD(timeline), FIELD(timeouts);
    FIELD(wait_timeouts), FIELD(waiters), FIELD(waiting), FIELD(hold_ms), FIELD(hold_norm_ms), FIELD(hold_times);
    FIELD(reclaimed), FIELD(unjudged), FIELD(incomplete), FIELD(health), FIELD(tone), FIELD(note);
  } else if constexpr (std::is_same_v<Type, Unseen>) {
    FIELD(client), FIELD(pid), FIELD(reason), FIELD(service);
  } else if constexpr (std::is_same_v<Type, PeerReport>) {
    FIELD(closes), FIELD(connects), FIELD(peer), FIELD(retransmits), FIELD(sockets), FIELD(stalled),
        FIELD(unread_bytes);
  } else if constexpr (std::is_same_v<Type, UnpooledSockets>) {
    FIELD(exited), FIELD(kernel_only), FIELD(labels), FIELD(peers), FIELD(pid), FIELD(service);
  } else if constexpr (std::is_same_v<Type, News>) {
    FIELD(pool), FIELD(route), FIELD(service), FIELD(text);
  } else if constexpr (std::is_same_v<Type, IncidentSummary>) {
    FIELD(name), FIELD(time), FIELD(title), FIELD(saved_for);
  } else if constexpr (std::is_same_v<Type, BlindSpot>) {
    FIELD(hides_leases), FIELD(kind), FIELD(remedy), FIELD(text), FIELD(what);
  } else if constexpr (std::is_same_v<Type, Step>) {
    FIELD(findings), FIELD(route);
  } else if constexpr (std::is_same_v<Type, Story>) {
    FIELD(chain), FIELD(steps), FIELD(tone);
  } else if constexpr (std::is_same_v<Type, Verdict>) {
    FIELD(all_clear), FIELD(trouble), FIELD(tone), FIELD(summary), FIELD(stories), FIELD(blind_spots);
  } else {
    FIELD(schema), FIELD(time), FIELD(kernel), FIELD(kernel_reason), FIELD(abandoned_after_ms), FIELD(processes);
    FIELD(verdict), FIELD(saved_for), FIELD(findings), FIELD(routes), FIELD(unpooled), FIELD(unseen), FIELD(dropped);
  }
#undef FIELD
}

const auto& names_of(Kind /*value*/) { return kKindNames; }
const auto& names_of(Certainty /*value*/) { return kCertaintyNames; }
const auto& names_of(Doing /*value*/) { return kDoingNames; }
const auto& names_of(Status /*value*/) { return kStatusNames; }
const auto& names_of(RouteHealth /*value*/) { return kHealthNames; }
const auto& names_of(Tone /*value*/) { return kToneNames; }
const auto& names_of(Blindness /*value*/) { return kBlindnessNames; }

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
void encode(const T& value, json::value& into) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    into = value;
  } else if constexpr (std::is_enum_v<T>) {
    into = names_of(value)[value];
  } else if constexpr (std::is_same_v<T, Stack>) {
    json::array& frames = into.emplace_array();
    for (const Frame* frame = value.get(); frame != nullptr; frame = frame->caller.get())
      encode(frame->location, frames.emplace_back(nullptr));
  } else if constexpr (kIs<T, std::optional>) {
    if (value) encode(*value, into);
  } else if constexpr (kIs<T, std::variant>) {
    std::visit([&](const auto& held) { encode(held, into); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    json::array& items = into.emplace_array();
    items.reserve(value.size());
    for (const auto& item : value) encode(item, items.emplace_back(nullptr));
  } else if constexpr (kIs<T, std::map>) {
    json::object& object = into.emplace_object();
    for (const auto& [key, field] : value) encode(field, object[key]);
  } else {
    json::object& object = into.emplace_object();
    size_t fields = 0;
    each_field(value, [&](std::string_view /*key*/, const auto& /*field*/) { ++fields; });
    object.reserve(fields);
    each_field(value, [&](std::string_view key, const auto& field) { encode(field, object[key]); });
  }
}

// A tree of a whole report would take several times the memory of its text, so it is written a record at a time.
class Writer {
 public:
  explicit Writer(bool indented) : indented_(indented) {}

  template <class T>
  void write(const T& value) {
    json::monotonic_resource memory(scratch_.data(), scratch_.size());
    json::value tree(&memory);
    encode(value, tree);
    write_tree(tree);
  }

  template <class T>
  void write(const std::vector<T>& items) {
    open('[');
    for (const T& item : items) start_item(), write(item);
    close(']');
  }

  void write(const Report& report) {
    open('{');
    each_field(report, [&](std::string_view key, const auto& field) { start_member(key), write(field); });
    close('}');
  }

  std::string take() { return std::move(text_ += '\n'); }

 private:
  // Boost.JSON does not indent.
  void write_tree(const json::value& tree) {
    if (indented_ && tree.is_object()) {
      open('{');
      for (const auto& [key, field] : tree.get_object()) start_member(key), write_tree(field);
      close('}');
    } else if (indented_ && tree.is_array()) {
      open('[');
      for (const json::value& item : tree.get_array()) start_item(), write_tree(item);
      close(']');
    } else {
      serialize(&tree);
    }
  }

  void serialize(auto what) {
    for (serializer_.reset(what); !serializer_.done();) text_ += serializer_.read(chunk_.data(), chunk_.size());
  }

  void open(char bracket) {
    text_ += bracket;
    ++depth_;
    empty_ = true;
  }

  void close(char bracket) {
    --depth_;
    if (!std::exchange(empty_, false)) break_line();
    text_ += bracket;
  }

  void start_item() {
    if (!std::exchange(empty_, false)) text_ += ',';
    break_line();
  }

  void start_member(json::string_view key) {
    start_item();
    serialize(key);
    text_ += indented_ ? ": " : ":";
  }

  void break_line() {
    if (indented_) text_.append(1, '\n').append(depth_ * 2, ' ');
  }

  bool indented_;
  bool empty_ = false;  // the innermost open bracket has nothing in it yet
  size_t depth_ = 0;
  std::string text_;
  json::serializer serializer_;
  std::array<unsigned char, 32768> scratch_;
  std::array<char, 8192> chunk_;
};

// A saved file may have been edited, so its text is made safe for a terminal as a table's is. Only advice has lines.
std::string safe_lines(std::string_view text) {
  std::string safe;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    safe += printable(text.substr(0, end)) + '\n';
  }
  return safe + printable(text);
}

std::string quoted(const json::value& value) {
  constexpr size_t kLongestQuote = 48;
  return printable(json::serialize(value).substr(0, kLongestQuote));
}

template <class T>
const T& expect(const T* typed, const json::value& value, std::string_view wanted) {
  if (typed == nullptr) throw Error(fmt::format("it has {} where {} belongs", quoted(value), wanted));
  return *typed;
}

std::string_view text_of(const json::value& from) { return expect(from.if_string(), from, "a string"); }

template <class T>
void decode(const json::value& from, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = expect(from.if_bool(), from, "true or false");
  } else if constexpr (std::is_arithmetic_v<T>) {
    json::error_code error;
    if (!from.is_double()) value = from.to_number<T>(error);
    if (from.is_double() || error) throw Error(quoted(from) + " is not a whole number in the range of its key");
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = printable(text_of(from));
  } else if constexpr (std::is_enum_v<T>) {
    const std::optional<T> known = named(names_of(value), text_of(from));
    const std::string_view what = std::is_same_v<T, Kind> ? "a kind of finding" : "a value";
    if (!known) throw Error(fmt::format("it has {} that this leasewatch does not know: {}", what, quoted(from)));
    value = *known;
  } else if constexpr (std::is_same_v<T, Stack>) {
    std::vector<Location> frames;
    decode(from, frames);
    frames.resize(std::min<size_t>(frames.size(), table::kMaxStackDepth));
    for (Location& frame : std::views::reverse(frames)) value = push_frame(value, std::move(frame), Owner::plumbing);
  } else if constexpr (kIs<T, std::optional>) {
    if (!from.is_null()) decode(from, value.emplace());
  } else if constexpr (std::is_same_v<T, Fact>) {
    if (from.is_bool()) value = false;
    if (from.is_number()) value = int64_t{0};
    if (from.is_string()) value = std::string();
    if (from.is_object()) value = Tally();
    if (from.is_array()) value = std::vector<std::string>();
    std::visit([&](auto& held) { decode(from, held); }, value);
  } else if constexpr (kIs<T, std::vector>) {
    for (const json::value& item : expect(from.if_array(), from, "a list")) decode(item, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, field] : expect(from.if_object(), from, "an object")) decode(field, value[printable(key)]);
  } else {
    const json::object& object = expect(from.if_object(), from, "an object");
    each_field(value, [&](std::string_view key, auto& field) {
      if (const json::value* found = object.if_contains(key)) decode(*found, field);
    });
    if constexpr (std::is_same_v<T, Finding>) {
      if (const json::value* advice = object.if_contains("advice")) value.advice = safe_lines(text_of(*advice));
    }
  }
}

template <class T>
std::string text_for(const T& value, bool indented) {
  Writer writer(indented);
  writer.write(value);
  return writer.take();
}

}  // namespace

std::string to_json(const Report& report, bool indented) { return text_for(report, indented); }

std::string to_json(const std::vector<IncidentSummary>& incidents) { return text_for(incidents, false); }

Report report_from_json(std::string_view text) {
  // Some editors put it in.
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  json::monotonic_resource memory;
  json::parser parser;
  parser.reset(&memory);
  json::error_code error;
  const std::string_view good = text.substr(0, parser.write(text, error));
  if (error) throw Error(fmt::format("line {}: not JSON: {}", std::ranges::count(good, '\n') + 1, error.message()));

  const json::value tree = parser.release();
  const json::value* schema = tree.is_object() ? tree.get_object().if_contains("schema") : nullptr;
  if (schema == nullptr) throw Error("it has no \"schema\" key");
  if (*schema != kReportSchema)
    throw Error(fmt::format("its schema is {}, and this leasewatch reads {}", quoted(*schema), kReportSchema));
  Report report;
  decode(tree, report);
  make_verdicts(report);
  return report;
}

}  // namespace leasewatch
