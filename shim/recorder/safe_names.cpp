#include "shim/recorder/safe_names.h"

#include <optional>

namespace leasewatch::shim {
namespace {

using Text = std::string_view;

constexpr size_t kPortDigits = 5;
constexpr size_t kLongestLabel = 64;

// Not <cctype>, which goes by the service's locale. The bytes of other alphabets count as letters.
bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_upper(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_letter(char byte) { return is_upper(byte) || (byte >= 'a' && byte <= 'z') || (byte & 0x80) != 0; }
bool has(Text text, Text any_of) { return text.find_first_of(any_of) != Text::npos; }
bool is_at(Text text, Text any_of) { return has(at_most(text, 1), any_of); }

// These take what they match off the front of the text.
Text take(Text& text, size_t length) {
  const Text taken = at_most(text, length);
  text.remove_prefix(taken.size());
  return taken;
}
Text take_while(Text& text, auto allowed) {
  return take(text, static_cast<size_t>(std::find_if_not(text.begin(), text.end(), allowed) - text.begin()));
}
Text take_word(Text& text, Text marks) {
  return take_while(text, [&](char byte) { return is_letter(byte) || is_digit(byte) || has({&byte, 1}, marks); });
}
bool skip(Text& text, Text prefix) { return text.starts_with(prefix) && !take(text, prefix.size()).empty(); }

bool is_word(Text text, Text marks) { return !take_word(text, marks).empty() && text.empty(); }
Text before(Text whole, Text rest) { return at_most(whole, whole.size() - rest.size()); }

bool skip_host(Text& text) {
  if (skip(text, "[")) return has(take_word(text, ":.%"), ":") && skip(text, "]");
  return skip(text, "*") || !take_word(text, "_.-").empty();
}

// "a:1,[::1]:2", if the text then ends or goes on with one of `ends`. An "@" further on may mean that what looks like a
// host and a port is a user's name and the start of a password.
std::optional<Text> hosts_in(Text text, Text ends) {
  Text rest = text;
  do {
    if (!skip_host(rest)) return std::nullopt;
    if (Text port = rest; skip(port, ":")) {
      const size_t digits = take_while(port, is_digit).size();
      if (digits != 0 && digits <= kPortDigits) rest = port;
    }
  } while (skip(rest, ","));
  if (!rest.empty() && (!is_at(rest, ends) || has(rest, "@"))) return std::nullopt;
  return before(text, rest);
}

// Among settings, as in "db;password=se@cret", an "@" ends no user. `marks` are those that may start settings.
std::optional<Text> hosts_after_user(Text text, Text marks) {
  if (const size_t at = text.find('@'); at != Text::npos) {
    const Text user = take(text, at + 1);
    if (has(user, marks) || has(at_most(user, user.find(':')), "=")) return std::nullopt;
  }
  return hosts_in(text, "/?#;&\\");
}

// "thin:user/password@//host:1521/service", "thin:@host:1521:sid".
std::optional<Text> oracle_hosts(Text text) {
  if (has(take(text, text.find('@')), "?;=") || !skip(text, "@")) return std::nullopt;
  if (!skip(text, "tcps:")) skip(text, "tcp:");
  skip(text, "//");
  return has(text, ":/") ? hosts_in(text, ":/") : std::nullopt;
}

std::optional<Text> jdbc_hosts(Text url) {
  const Text scheme = take_word(url, "_:-");
  if (!scheme.ends_with(':') || !skip(url, "//")) return std::nullopt;
  // In these, "//" starts a path or a database's name.
  for (const Text local : {":sqlite:", ":duckdb:", ":file:", ":mem:", ":memory:"}) {
    if (scheme.find(local) != Text::npos) return std::nullopt;
  }
  return hosts_after_user(url, "/?#;& =");
}

void append_jdbc(SafeName& name, Text url) {
  Text rest = url;
  skip(rest, "jdbc:");
  const Text driver = take_word(rest, "_-");
  if (driver.empty() || !rest.starts_with(':')) return name.append("jdbc");
  name.append(before(url, rest));
  if (const std::optional<Text> hosts = driver == "oracle" ? oracle_hosts(rest) : jdbc_hosts(url)) {
    name.append("://");
    name.append(*hosts);
  }
}

// The path of a Unix socket is its address. A leading "@" marks an abstract one.
bool append_socket_path(SafeName& name, Text address, Text path) {
  skip(path, "@");
  if (take_word(path, "/_.+~-").empty() || (!path.empty() && (!is_at(path, "?") || has(path, "@")))) return false;
  name.append(before(address, path));
  return true;
}

bool append_address(SafeName& name, Text address) {
  Text rest = address;
  const Text scheme = take_word(rest, "+.-");
  if ((scheme == "unix" || scheme.ends_with("+unix")) && skip(rest, ":"))
    return append_socket_path(name, address, rest);
  if (!skip(rest, "://")) rest = address;
  if (rest != address && rest.starts_with('/')) {
    name.append(scheme);
    return true;
  }
  const std::optional<Text> hosts = hosts_after_user(rest, "/?#;& ");
  if (!hosts) return false;
  name.append(before(address, rest));
  const bool ignores_case = rest != address && scheme.starts_with("http");
  for (const char byte : *hosts) {
    const char kept = ignores_case && is_upper(byte) ? static_cast<char>(byte - 'A' + 'a') : byte;
    name.append({&kept, 1});
  }
  return true;
}

void append_steps(SafeName& name, Text way) {
  for (bool is_interface = false;;) {
    const Text step = take(way, std::min(way.find(" via "), way.find(" from ")));
    const size_t start = name.text().size();
    if (is_interface && is_word(step, "_.:%!-")) {
      name.append(step);
    } else if (!append_address(name, step)) {
      return name.append("invalid");
    }
    // After anything but a bare address, those words may be part of a path or a password.
    if (way.empty() || name.text().size() - start != step.size()) return;
    is_interface = way.starts_with(" from ");
    name.append(take(way, way.find(' ', 1) + 1));
  }
}

// Letters and then digits, as in "exec", "qtp1830908236" and "3". A token mixes them.
bool skip_counted_word(Text& text) {
  constexpr size_t kMostLetters = 40;
  constexpr size_t kMostDigits = 10;
  const size_t letters = take_while(text, is_letter).size();
  const size_t digits = take_while(text, is_digit).size();
  const bool ends_well = text.empty() || is_at(text, "-_.# /([");
  return letters + digits != 0 && letters <= kMostLetters && digits <= kMostDigits && ends_well;
}

}  // namespace

SafeName safe_route_name(Text address, Text label) {
  SafeName name;
  if (address.empty()) {
    name.append("unnamed");
  } else if (address.starts_with("jdbc:")) {
    append_jdbc(name, address);
  } else if (is_word(address, "_.- ()")) {
    name.append(address);
  } else {
    append_steps(name, address);
  }
  if (label.size() <= kLongestLabel && is_word(label, "_.-")) {
    for (const Text part : {Text(" ("), label, Text(")")}) name.append(part);
  }
  return name;
}

SafeName safe_thread_name(Text name) {
  constexpr size_t kMostDigitsAfterSpace = 3;
  Text cut = name;
  for (Text rest = name; skip_counted_word(rest);) {
    cut = rest;
    if (take_while(rest, [](char byte) { return has({&byte, 1}, "-_.#"); }).empty()) break;
  }
  if (Text number = cut; cut != name && skip(number, " ")) {
    skip(number, "#");
    if (take_while(number, is_digit).size() <= kMostDigitsAfterSpace && number.empty()) cut = number;
  }
  SafeName kept;
  kept.append(before(name, cut));
  if (!cut.empty() && cut != name) kept.append("...");
  return kept;
}

}  // namespace leasewatch::shim
