#pragma once

// The file of --web.config.file: the `tls_server_config` of Prometheus's exporter-toolkit.

#include <optional>
#include <string>
#include <vector>

namespace leasewatch {

struct Pem {
  std::string text;
  std::string origin;  // the key or flag, and the file, for messages; empty if none was given
  bool operator==(const Pem&) const = default;
};

// Throws Error.
Pem read_pem(std::string_view name, const std::string& path);

struct TlsSettings {
  Pem certificate;
  Pem key;
  Pem client_ca;
  bool ask_client = false;
  bool require_client = false;
  bool verify_client = false;
  std::optional<std::vector<std::string>> allowed_sans;
  int min_version = 0;
  int max_version = 0;
  std::vector<std::string> cipher_suites;  // by their IANA names
  std::vector<int> curves;                 // OpenSSL's NIDs
  bool prefer_server_ciphers = true;
  bool operator==(const TlsSettings&) const = default;
};

// With the files that it names read in. Throws Error, which does not name `path`.
TlsSettings read_web_config(const std::string& path);

}  // namespace leasewatch
