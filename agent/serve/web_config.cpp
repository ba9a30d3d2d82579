#include "agent/serve/web_config.h"

#include <fmt/core.h>
#include <openssl/obj_mac.h>
#include <openssl/prov_ssl.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "agent/util/error.h"
#include "agent/util/fd.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kLargestFile = size_t{4} << 20;
constexpr size_t kLongestQuote = 48;

using Names = std::vector<std::string>;

std::string quote(const std::string& text) { return '"' + printable(text.substr(0, kLongestQuote)) + '"'; }

Error error_at(const YAML::Node& node, const std::string& problem) {
  return Error(fmt::format("line {}: {}", node.Mark().line + 1, problem));
}

void check_keys(const YAML::Node& section, std::string_view name, const Names& supported) {
  if (!section.IsMap()) throw error_at(section, fmt::format("{} must hold keys and values", name));
  std::set<std::string> seen;
  for (const auto& entry : section) {
    const std::string& key = entry.first.Scalar();
    if (std::ranges::find(supported, key) == supported.end())
      throw error_at(entry.first, fmt::format("{} is not supported; {} takes {}", quote(key), name, listed(supported)));
    if (!seen.insert(key).second) throw error_at(entry.first, key + " is given twice");
  }
}

bool given(const YAML::Node& node) { return node && !node.IsNull() && !(node.IsScalar() && node.Scalar().empty()); }

std::string text_of(const YAML::Node& node, const std::string& key) {
  if (!node.IsScalar()) throw error_at(node, key + " must be a string");
  return node.Scalar();
}

YAML::Node list_of(const YAML::Node& tls, const std::string& key) {
  if (!given(tls[key])) return {};
  if (!tls[key].IsSequence()) throw error_at(tls[key], key + " must be a list");
  return tls[key];
}

Names texts_of(const YAML::Node& tls, const std::string& key) {
  Names texts;
  for (const auto& item : list_of(tls, key)) texts.push_back(text_of(item, "each of " + key));
  return texts;
}

int choice_of(const YAML::Node& node, const std::string& key, const std::map<std::string, int>& choices) {
  if (const auto found = choices.find(text_of(node, key)); found != choices.end()) return found->second;
  Names names;
  for (const auto& [name, value] : choices) names.push_back(name);
  throw error_at(node, fmt::format("{}: {} is not {}", key, quote(node.Scalar()), listed(names, " or ")));
}

Pem pem_of(const YAML::Node& tls, const std::string& key, const std::filesystem::path& directory) {
  const std::string file_key = key + "_file";
  if (!given(tls[file_key])) return given(tls[key]) ? Pem{text_of(tls[key], key), key} : Pem{};
  if (given(tls[key])) throw error_at(tls[key], fmt::format("give {} or {}, not both", key, file_key));
  return read_pem(file_key, directory / text_of(tls[file_key], file_key));
}

void read_client_policy(const YAML::Node& tls, TlsSettings& settings) {
  enum : uint8_t { kAsk = 1, kRequire = 2, kVerify = 4 };
  const YAML::Node type = tls["client_auth_type"];
  const int policy = !given(type) ? 0
                                  : choice_of(type, "client_auth_type",
                                              {{"NoClientCert", 0},
                                               {"RequestClientCert", kAsk},
                                               {"RequireAnyClientCert", kAsk | kRequire},
                                               {"RequireClientCert", kAsk | kRequire},
                                               {"VerifyClientCertIfGiven", kAsk | kVerify},
                                               {"RequireAndVerifyClientCert", kAsk | kRequire | kVerify}});
  settings.ask_client = (policy & kAsk) != 0;
  settings.require_client = (policy & kRequire) != 0;
  settings.verify_client = (policy & kVerify) != 0;
  if (given(tls["client_allowed_sans"])) settings.allowed_sans = texts_of(tls, "client_allowed_sans");

  const bool has_ca = !settings.client_ca.origin.empty();
  if (settings.verify_client && !has_ca) throw error_at(type, type.Scalar() + " needs client_ca_file");
  if (has_ca && !settings.verify_client)
    throw Error("a client CA does nothing without client_auth_type: RequireAndVerifyClientCert");
  if (settings.allowed_sans && !(settings.require_client && settings.verify_client)) {
    throw Error(
        "client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert, since anyone can put a name "
        "in a certificate that is not verified");
  }
}

void read_protocol(const YAML::Node& tls, TlsSettings& settings) {
  const auto version = [&](const std::string& key, int usual) {
    return given(tls[key]) ? choice_of(tls[key], key, {{"TLS12", TLS1_2_VERSION}, {"TLS13", TLS1_3_VERSION}}) : usual;
  };
  settings.min_version = version("min_version", TLS1_2_VERSION);
  settings.max_version = version("max_version", TLS1_3_VERSION);
  if (settings.min_version > settings.max_version) throw Error("min_version is above max_version");
  settings.cipher_suites = texts_of(tls, "cipher_suites");
  for (const auto& curve : list_of(tls, "curve_preferences")) {
    settings.curves.push_back(choice_of(curve, "curve_preferences",
                                        {{"CurveP256", NID_X9_62_prime256v1},
                                         {"CurveP384", NID_secp384r1},
                                         {"CurveP521", NID_secp521r1},
                                         {"X25519", NID_X25519}}));
  }
  const YAML::Node prefer = tls["prefer_server_cipher_suites"];
  if (given(prefer) && !YAML::convert<bool>::decode(prefer, settings.prefer_server_ciphers))
    throw error_at(prefer, "prefer_server_cipher_suites must be true or false");
}

struct IgnoreEvents final : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

// At a stray comma, yaml-cpp finds empty documents without end, and LoadAll() would keep them all.
void check_documents_end(const std::string& text) {
  constexpr int kMostDocuments = 16;
  std::istringstream input(text);
  YAML::Parser parser(input);
  IgnoreEvents handler;
  for (int documents = 0; parser.HandleNextDocument(handler);) {
    if (++documents > kMostDocuments) throw Error("it must be one YAML document; look for a stray comma");
  }
}

YAML::Node only_document(std::string text) {
  // yaml-cpp does not take a lone carriage return for the end of a line.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  try {
    check_documents_end(text);
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    if (std::ranges::count_if(documents, given) > 1) throw Error("it must be one YAML document");
    const auto found = std::ranges::find_if(documents, given);
    return found != documents.end() ? *found : YAML::Node();
  } catch (const YAML::Exception& error) {
    const bool odd_space = text.find('\t') != std::string::npos || text.find("\u00a0") != std::string::npos;
    throw Error(fmt::format("line {}: not YAML: {}{}", error.mark.line + 1, printable(error.msg),
                            odd_space ? "; the file has a tab or a no-break space" : ""));
  }
}

}  // namespace

Pem read_pem(std::string_view name, const std::string& path) {
  // Not quoted, since it would be the key itself.
  if (path.find("-----BEGIN") != std::string::npos) throw Error(fmt::format("{} takes the name of a file", name));
  const std::string origin = fmt::format("{} {}", name, printable(path));
  std::optional<std::string> text = read_file(path, kLargestFile);
  if (!text) throw system_error("cannot read " + origin);
  return {std::move(*text), origin};
}

TlsSettings read_web_config(const std::string& path) {
  const std::optional<std::string> text = read_file(path, kLargestFile);
  if (!text) throw Error(std::strerror(errno));
  const YAML::Node root = only_document(*text);
  if (given(root)) check_keys(root, "the file", {"tls_server_config"});
  // The exporters would serve plain HTTP. Here the file has no other use, so an empty one is an accident.
  if (!given(root) || !given(root["tls_server_config"]))
    throw Error("it has no tls_server_config; for plain HTTP, leave out --web.config.file");
  const YAML::Node tls = root["tls_server_config"];
  check_keys(
      tls, "tls_server_config",
      {"cert", "cert_file", "key", "key_file", "client_ca", "client_ca_file", "client_auth_type", "client_allowed_sans",
       "min_version", "max_version", "cipher_suites", "curve_preferences", "prefer_server_cipher_suites"});

  const std::filesystem::path directory = std::filesystem::path(path).parent_path();
  TlsSettings settings{pem_of(tls, "cert", directory), pem_of(tls, "key", directory),
                       pem_of(tls, "client_ca", directory)};
  if (settings.certificate.origin.empty()) throw Error("tls_server_config needs cert_file or cert");
  if (settings.key.origin.empty()) throw Error("tls_server_config needs key_file or key");
  read_client_policy(tls, settings);
  read_protocol(tls, settings);
  return settings;
}

}  // namespace leasewatch
