#include "agent/serve/tls.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include "agent/util/error.h"
#include "agent/util/fd.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// OpenSSL's own choice for TLS 1.2 has suites with no forward secrecy.
constexpr const char* kUsualCiphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

// Without this, OpenSSL would ask the terminal.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

void require(bool done, const std::string& what) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  if (!done) throw Error(fmt::format("{}: {}", what, reason != nullptr ? reason : "OpenSSL refuses it"));
}

Owned<BIO> reader_of(const Pem& pem) {
  return {BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size())), BIO_vfree};
}

std::vector<Owned<X509>> certificates_in(const Pem& pem) {
  std::vector<Owned<X509>> all;
  const Owned<BIO> reader = reader_of(pem);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, no_password, nullptr)) all.emplace_back(next, X509_free);
  require(ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE, pem.origin + " has a damaged certificate");
  if (all.empty()) throw Error(pem.origin + " holds no PEM certificate");
  return all;
}

void use_identity(SSL_CTX* context, const Pem& certificate, const Pem& key) {
  const std::vector<Owned<X509>> chain = certificates_in(certificate);
  const Owned<EVP_PKEY> secret(PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, no_password, nullptr),
                               EVP_PKEY_free);
  const bool matches = secret && X509_check_private_key(chain.front().get(), secret.get()) == 1;
  ERR_clear_error();
  if (!secret) throw Error(key.origin + " holds no unencrypted PEM key");
  if (!matches) throw Error(fmt::format("{} is not the key of {}", key.origin, certificate.origin));
  require(SSL_CTX_use_cert_and_key(context, chain.front().get(), secret.get(), nullptr, 1) == 1, certificate.origin);
  for (size_t index = 1; index < chain.size(); ++index)
    require(SSL_CTX_add1_chain_cert(context, chain[index].get()) == 1, certificate.origin);
}

// As in Go, any certificate in the file is an anchor, whether or not it signed itself.
void trust(SSL_CTX* context, const Pem& authorities) {
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Owned<X509>& authority : certificates_in(authorities)) {
    require(X509_STORE_add_cert(store, authority.get()) == 1 && SSL_CTX_add_client_CA(context, authority.get()) == 1,
            authorities.origin);
  }
}

std::string cipher_list(const std::vector<std::string>& suites) {
  std::string list;
  for (const std::string& suite : suites) {
    const std::string name = OPENSSL_cipher_name(suite.c_str());
    // Those of TLS 1.3 may be listed and are always on.
    if (name == suite && name.starts_with("TLS_")) continue;
    if (!name.starts_with("ECDHE-") || name.find("NULL") != std::string::npos)
      throw Error(fmt::format("cipher_suites: \"{}\" is not a TLS_ECDHE suite that is offered", printable(suite)));
    list += name + ':';
  }
  return list.empty() ? kUsualCiphers : list;
}

std::string text_of(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type != GEN_DNS && type != GEN_EMAIL && type != GEN_URI && type != GEN_IPADD) return {};
  std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)), ASN1_STRING_length(value));
  if (type != GEN_IPADD) return bytes;
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return text.data();
}

TlsContext new_context(const SSL_METHOD* method) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  require(context != nullptr, "cannot start TLS");
  return context;
}

}  // namespace

TlsContext server_context(const TlsSettings& settings) {
  TlsContext owned = new_context(TLS_server_method());
  SSL_CTX* context = owned.get();
  use_identity(context, settings.certificate, settings.key);
  SSL_CTX_set_min_proto_version(context, settings.min_version);
  SSL_CTX_set_max_proto_version(context, settings.max_version);
  require(SSL_CTX_set_cipher_list(context, cipher_list(settings.cipher_suites).c_str()) == 1, "cipher_suites");
  if (std::vector<int> curves = settings.curves; !curves.empty())
    require(SSL_CTX_set1_groups(context, curves.data(), curves.size()) == 1, "curve_preferences");
  if (settings.prefer_server_ciphers) SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);

  // With no session to resume, every connection is checked against the present settings, and nothing is kept of it.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);

  if (!settings.client_ca.origin.empty()) trust(context, settings.client_ca);
  if (settings.ask_client) {
    const SSL_verify_cb accept_any = [](int, X509_STORE_CTX*) { return 1; };
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (settings.require_client ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                       settings.verify_client ? nullptr : accept_any);
  }
  return owned;
}

TlsContext client_context(const AgentAccess& access) {
  TlsContext context = new_context(TLS_client_method());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  try {
    if (access.ca_file.empty()) {
      SSL_CTX_set_default_verify_paths(context.get());
    } else {
      trust(context.get(), read_pem("--agent-ca", access.ca_file));
    }
    if (!access.cert_file.empty())
      use_identity(context.get(), read_pem("--agent-cert", access.cert_file), read_pem("--agent-key", access.key_file));
  } catch (const Error& error) {
    throw Error(error.what(), kExitUsage);
  }
  return context;
}

bool client_allowed(const ssl_st* session, const TlsSettings& settings) {
  if (!settings.allowed_sans) return true;
  const X509* client = SSL_get0_peer_certificate(session);
  if (client == nullptr) return false;
  const Owned<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(client, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const std::string name = text_of(sk_GENERAL_NAME_value(names.get(), index));
    if (!name.empty() && std::ranges::count(*settings.allowed_sans, name) != 0) return true;
  }
  return false;
}

ServerTls::ServerTls(std::string path) : path_(std::move(path)) {
  if (!path_.empty()) load();
}

void ServerTls::load() {
  try {
    const TlsSettings settings = read_web_config(path_);
    if (loaded_ && loaded_->settings == settings) return;
    loaded_ = std::make_shared<Loaded>(Loaded{settings, server_context(settings)});
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", printable(path_), error.what()), kExitUsage);
  }
}

std::shared_ptr<const ServerTls::Loaded> ServerTls::current() {
  try {
    load();
    complaint_.clear();
  } catch (const Error& error) {
    if (std::exchange(complaint_, error.what()) != error.what())
      write_all(STDERR_FILENO, fmt::format("leasewatch: {}; the earlier TLS settings stay in use\n", complaint_));
  }
  return loaded_;
}

}  // namespace leasewatch
