#pragma once

#include <memory>

#include "agent/serve/http.h"
#include "agent/serve/web_config.h"

struct ssl_ctx_st;
struct ssl_st;

namespace leasewatch {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Both throw Error.
TlsContext server_context(const TlsSettings& settings);
TlsContext client_context(const AgentAccess& access);

// Whether the client of a finished handshake has one of the allowed names, if the settings list any.
bool client_allowed(const ssl_st* session, const TlsSettings& settings);

// The TLS of a web configuration file, kept up with the file and with those that it names.
class ServerTls {
 public:
  struct Loaded {
    TlsSettings settings;
    TlsContext context;
  };

  // No path means plain HTTP. Throws Error.
  explicit ServerTls(std::string path);

  bool enabled() const { return loaded_ != nullptr; }

  // Reads the files again. While they are unusable, as in the middle of a renewal, it says so once and keeps the old.
  std::shared_ptr<const Loaded> current();

 private:
  void load();

  std::string path_;
  std::shared_ptr<const Loaded> loaded_;
  std::string complaint_;
};

}  // namespace leasewatch
