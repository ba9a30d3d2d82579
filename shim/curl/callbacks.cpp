#include "shim/curl/callbacks.h"

#include <unistd.h>

#include <utility>

#include "shim/curl/sockets.h"
#include "shim/curl/transfer.h"

namespace leasewatch::curl {
namespace {

using WriteFunction = size_t (*)(char*, size_t, size_t, void*);

template <class Pointer>
Pointer as(Value value) {
  return std::bit_cast<Pointer>(value);
}

size_t deliver(Easy& easy, Callback callback, char* bytes, size_t size, size_t count) {
  easy.transfer.paused = false;
  const size_t taken = callback.function != 0
                           ? as<WriteFunction>(callback.function)(bytes, size, count, as<void*>(callback.data))
                           : std::fwrite(bytes, size, count, as<FILE*>(callback.data));
  // The callback may also have called curl_easy_pause().
  note_paused(easy, taken == kWritePause || easy.transfer.paused);
  return taken;
}

[[gnu::flatten]] size_t on_write(char* bytes, size_t size, size_t count, Easy* easy) {
  note_data(*easy);
  return deliver(*easy, easy->options.callbacks.write, bytes, size, count);
}

// With data and no function for headers, libcurl gives them to the write function.
[[gnu::flatten]] size_t on_header(char* bytes, size_t size, size_t count, Easy* easy) {
  const auto [function, data] = easy->options.callbacks.header;
  if (function == 0 && data == 0) return size * count;
  return deliver(*easy, {function != 0 ? function : easy->options.callbacks.write.function, data}, bytes, size, count);
}

int on_resolver_start(void* resolver, void* reserved, Easy* easy) {
  note_connecting(*easy);
  const auto [function, data] = easy->options.callbacks.resolver_start;
  return function != 0 ? as<int (*)(void*, void*, void*)>(function)(resolver, reserved, as<void*>(data)) : 0;
}

int on_sockopt(Easy* easy, int fd, int purpose) {
  note_connecting(*easy, fd);
  const auto [function, data] = easy->options.callbacks.sockopt;
  return function != 0 ? as<int (*)(void*, int, int)>(function)(as<void*>(data), fd, purpose) : 0;
}

[[gnu::flatten]] int on_prereq(Easy* easy, char* remote_ip, char* local_ip, int remote_port, int local_port) {
  note_request(*easy, address_of(remote_ip, remote_port, local_port));
  const auto [function, data] = easy->options.callbacks.prereq;
  if (function == 0) return 0;
  return as<int (*)(void*, char*, char*, int, int)>(function)(as<void*>(data), remote_ip, local_ip, remote_port,
                                                              local_port);
}

// A connection keeps its close callback after its easy handle has gone. So the data stays the application's, and each
// of its functions gets a hook of its own. The first is for none.
constexpr size_t kCloseHooks = 16;
using CloseFunction = int (*)(void*, int);
constinit std::array<table::Cell<Value>, kCloseHooks> close_functions;

template <size_t Index>
int on_close(void* data, int fd) {
  if (Sockets* sockets = Sockets::current()) sockets->closed(fd);
  if (Index != 0) return as<CloseFunction>(close_functions[Index].get())(data, fd);
  close(fd);
  return 0;
}

CloseFunction close_hook(Value function) {
  static constexpr auto kHooks = []<size_t... Index>(std::index_sequence<Index...>) {
    return std::array<CloseFunction, kCloseHooks>{on_close<Index>...};
  }(std::make_index_sequence<kCloseHooks>());
  if (function == 0) return kHooks[0];
  for (size_t index = 1; index < kCloseHooks; ++index) {
    Value seen = close_functions[index].get();
    if ((seen == 0 && close_functions[index].replace(seen, function)) || seen == function) return kHooks[index];
  }
  return nullptr;
}

template <class Hook>
void install(Easy& easy, EasyOption function, EasyOption data, Hook hook, Callback own, bool wanted = true) {
  const bool ours = easy.hooked && wanted;
  easy.library->easy_setopt(easy.handle, function, ours ? std::bit_cast<Value>(hook) : own.function);
  easy.library->easy_setopt(easy.handle, data, ours ? std::bit_cast<Value>(&easy) : own.data);
}

// A call for each header line is a cost that only an application that wants headers has to bear.
bool wants_headers(const Callbacks& own) { return own.header.function != 0 || own.header.data != 0; }

[[gnu::noinline]] void install_header(Easy& easy) {
  install(easy, kHeaderFunction, kHeaderData, on_header, easy.options.callbacks.header,
          wants_headers(easy.options.callbacks));
}

[[gnu::noinline]] void install_close(Easy& easy) {
  const CloseFunction hook = easy.hooked ? close_hook(easy.options.callbacks.close_socket) : nullptr;
  easy.library->easy_setopt(easy.handle, kCloseSocketFunction,
                            hook != nullptr ? std::bit_cast<Value>(hook) : easy.options.callbacks.close_socket);
}

[[gnu::noinline]] void install_all(Easy& easy) {
  const Callbacks& own = easy.options.callbacks;
  install(easy, kWriteFunction, kWriteData, on_write, own.write);
  install(easy, kResolverStartFunction, kResolverStartData, on_resolver_start, own.resolver_start);
  install(easy, kSockoptFunction, kSockoptData, on_sockopt, own.sockopt);
  install(easy, kPrereqFunction, kPrereqData, on_prereq, own.prereq);
  if (wants_headers(own)) install_header(easy);
  install_close(easy);
}

const char* obstacle_to_hooks(const Easy& easy) {
  // libcurl copies a handle for each push, with its callbacks' data, where the shim may not see it.
  if (easy.multi != nullptr && easy.multi->takes_pushes) return "a multi handle accepts HTTP/2 server pushes";
  if (easy.options.unknown) return "a handle was reset from inside a callback";
  return close_hook(easy.options.callbacks.close_socket) == nullptr ? "there are too many socket-closing callbacks"
                                                                    : nullptr;
}

}  // namespace

bool hook_callbacks(Easy& easy) {
  if (const char* obstacle = obstacle_to_hooks(easy)) [[unlikely]] {
    unhook_callbacks(easy);
    report_unseen(*easy.library, obstacle);
  } else if (!std::exchange(easy.hooked, true)) {
    install_all(easy);
  }
  return easy.hooked;
}

void unhook_callbacks(Easy& easy) {
  if (std::exchange(easy.hooked, false)) install_all(easy);
}

[[gnu::noinline]] Code set_callback(Easy& easy, Value& field, int option, Value value) {
  const bool wanted_headers = wants_headers(easy.options.callbacks);
  field = value;
  if (!easy.hooked) return easy.library->easy_setopt(easy.handle, option, value);
  if (wants_headers(easy.options.callbacks) != wanted_headers) install_header(easy);
  if (option == kCloseSocketFunction) install_close(easy);
  return kOk;
}

}  // namespace leasewatch::curl
