#include "shim/curl/routes.h"

#include <mutex>

namespace leasewatch::curl {
namespace {

class UrlText {
 public:
  UrlText(const Library& library, void* url, UrlPart part, unsigned flags = 0) : library_(library) {
    library.url_get(url, part, &text_, flags);
  }
  UrlText(const UrlText&) = delete;
  UrlText& operator=(const UrlText&) = delete;
  ~UrlText() {
    if (text_ != nullptr) library_.free(text_);
  }

  const char* get() const { return text_ != nullptr ? text_ : ""; }

 private:
  const Library& library_;
  char* text_ = nullptr;
};

// libcurl's own parser, so that a route is what libcurl connects to.
[[gnu::noinline]] void look_up(const Library& library, Session& session, RouteMemo& memo) {
  const shim::KeepErrno keep_errno;
  memo.route = 0;
  void* url = library.url();
  if (url == nullptr) return;
  if (library.url_set(url, kWholeUrl, memo.origin.c_str(), kGuessScheme) == kOk) {
    const UrlText scheme(library, url, kScheme);
    const UrlText host(library, url, kHost);
    const UrlText port(library, url, kUrlPort, kDefaultPort);
    std::array<char, 320> name{};
    std::snprintf(name.data(), name.size(), "%s://%s:%ld", scheme.get(), host.get(),
                  memo.port != 0 ? memo.port : std::strtol(port.get(), nullptr, 10));
    for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    const std::string_view protocol = scheme.get();
    memo.tls = protocol == "https";
    if (memo.tls || protocol == "http") memo.route = session.recorder.catalog.route(memo.pool, name.data());
  }
  library.url_cleanup(url);
}

}  // namespace

void open_pool(Pool& pool, const Library& library, Session& session, table::StackId made_at) {
  const std::lock_guard lock(session.entering);
  if (pool.session.get() == &session) return;
  pool.id = session.recorder.catalog.open_pool(library.client.data(), made_at);
  pool.session.publish(&session);
}

void close_pool(const Pool& pool) {
  Session* session = Session::current();
  if (session != nullptr && pool.session.acquire() == session) session->recorder.catalog.forget_pool(pool.id);
}

const RouteMemo& route_to(Easy& easy, Session& session, const native::Origin& origin, Value port) {
  Pool& pool = pool_of(easy);
  if (pool.session.acquire() != &session) open_pool(pool, *easy.library, session, session.stacks.single(pool.caller));
  const auto fits = [&](const RouteMemo& memo) {
    return memo.session == &session && memo.pool == pool.id && memo.port == port && memo.origin.text() == origin.text();
  };
  // A handle that is kept tends to keep its origin, and new handles tend to have that of their multi handle's last.
  if (fits(easy.memo)) return easy.memo;
  if (easy.multi != nullptr && fits(easy.multi->memo)) return easy.multi->memo;
  easy.memo = {.session = &session, .pool = pool.id, .port = port, .origin = origin};
  look_up(*easy.library, session, easy.memo);
  if (easy.multi != nullptr) easy.multi->memo = easy.memo;
  return easy.memo;
}

native::Origin origin_of_url_handle(const Library& library, void* url) {
  native::Origin origin;
  origin.assign(UrlText(library, url, kWholeUrl).get());
  return origin;
}

}  // namespace leasewatch::curl
