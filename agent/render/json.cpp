#include "agent/render/json.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serializer.hpp>
#include <utility>

#include "agent/render/json_fields.h"

namespace leasewatch {
namespace {

namespace json = boost::json;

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

template <class T>
std::string text_for(const T& value, bool indented) {
  Writer writer(indented);
  writer.write(value);
  return writer.take();
}

}  // namespace

std::string to_json(const Report& report, bool indented) { return text_for(report, indented); }

std::string to_json(const std::vector<IncidentSummary>& incidents) { return text_for(incidents, false); }

}  // namespace leasewatch
