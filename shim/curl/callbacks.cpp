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

size_t on_write(char* bytes, size_t size, size_t count, Easy* easy) {
  note_data(*easy);
  return deliver(*easy, easy->options.write, bytes, size, count);
}

// With data and no function for headers, libcurl gives them to the write function.
size_t on_header(char* bytes, size_t size, size_t count, Easy* easy) {
  const auto [function, data] = easy->options.header;
  if (function == 0 && data == 0) return size * count;
  return deliver(*easy, {function != 0 ? function : easy->options.write.function, data}, bytes, size, count);
}

int on_resolver_start(void* resolver, void* reserved, Easy* easy) {
  note_connecting(*easy);
  const auto [function, data] = easy->options.resolver_start;
  return function != 0 ? as<int (*)(void*, void*, void*)>(function)(resolver, reserved, as<void*>(data)) : 0;
}

int on_sockopt(Easy* easy, int fd, int purpose) {
  note_connecting(*easy, fd);
  const auto [function, data] = easy->options.sockopt;
  return function != 0 ? as<int (*)(void*, int, int)>(function)(as<void*>(data), fd, purpose) : 0;
}

int on_prereq(Easy* easy, char* remote_ip, char* local_ip, int remote_port, int local_port) {
  note_request(*easy, address_of(remote_ip, remote_port, local_port));
  const auto [function, data] = easy->options.prereq;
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
    if (Value seen = 0; close_functions[index].replace(seen, function) || seen == function) return kHooks[index];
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
bool wants_headers(const Options& options) { return options.header.function != 0 || options.header.data != 0; }

void install_header(Easy& easy) {
  install(easy, kHeaderFunction, kHeaderData, on_header, easy.options.header, wants_headers(easy.options));
}

void install_close(Easy& easy) {
  const CloseFunction hook = easy.hooked ? close_hook(easy.options.close_socket) : nullptr;
  easy.library->easy_setopt(easy.handle, kCloseSocketFunction,
                            hook != nullptr ? std::bit_cast<Value>(hook) : easy.options.close_socket);
}

void install_all(Easy& easy) {
  const Options& options = easy.options;
  install(easy, kWriteFunction, kWriteData, on_write, options.write);
  install(easy, kResolverStartFunction, kResolverStartData, on_resolver_start, options.resolver_start);
  install(easy, kSockoptFunction, kSockoptData, on_sockopt, options.sockopt);
  install(easy, kPrereqFunction, kPrereqData, on_prereq, options.prereq);
  if (wants_headers(options)) install_header(easy);
  install_close(easy);
}

Value* callback_option(Options& options, int option) {
  switch (option) {
    case kWriteFunction: return &options.write.function;
    case kWriteData: return &options.write.data;
    case kHeaderFunction: return &options.header.function;
    case kHeaderData: return &options.header.data;
    case kResolverStartFunction: return &options.resolver_start.function;
    case kResolverStartData: return &options.resolver_start.data;
    case kSockoptFunction: return &options.sockopt.function;
    case kSockoptData: return &options.sockopt.data;
    case kPrereqFunction: return &options.prereq.function;
    case kPrereqData: return &options.prereq.data;
    case kCloseSocketFunction: return &options.close_socket;
    default: return nullptr;
  }
}

void remember(Options& options, int option, Value value) {
  const auto from_seconds = [value] { return std::clamp<Value>(value, 0, INT32_MAX) * 1000; };
  switch (option) {
    case kUrl: options.origin.assign(as<const char*>(value)); break;
    case kUrlHandle: options.url_handle = as<void*>(value); break;
    case kPort: options.port = value; break;
    case kTimeout: options.timeout_ms = from_seconds(); break;
    case kTimeoutMs: options.timeout_ms = value; break;
    case kConnectTimeout: options.connect_timeout_ms = from_seconds(); break;
    case kConnectTimeoutMs: options.connect_timeout_ms = value; break;
    case kLowSpeedLimit: options.low_speed_limit = value; break;
    case kLowSpeedTime: options.low_speed_ms = from_seconds(); break;
    case kConnectOnly: options.connect_only = value; break;
    case kForbidReuse: options.forbid_reuse = value; break;
    case kReadFunction: options.read = value; break;
    default: break;
  }
}

}  // namespace

bool hook_callbacks(Easy& easy) {
  const char* obstacle = nullptr;
  // libcurl copies a handle for each push, with its callbacks' data, where the shim may not see it.
  if (easy.multi != nullptr && easy.multi->takes_pushes) obstacle = "a multi handle accepts HTTP/2 server pushes";
  if (close_hook(easy.options.close_socket) == nullptr) obstacle = "there are too many socket-closing callbacks";
  if (obstacle != nullptr) {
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

Code set_option(Easy& easy, int option, Value value) {
  if (Value* callback = callback_option(easy.options, option)) {
    const bool wanted_headers = wants_headers(easy.options);
    *callback = value;
    if (easy.hooked) {
      if (wants_headers(easy.options) != wanted_headers) install_header(easy);
      if (option == kCloseSocketFunction) install_close(easy);
      return kOk;
    }
  }
  // Remembered first, because the value may be a string of libcurl's own that the call frees.
  if (option == kUrl) remember(easy.options, option, value);
  const Code result = easy.library->easy_setopt(easy.handle, option, value);
  if (result == kOk && option != kUrl) remember(easy.options, option, value);
  return result;
}

}  // namespace leasewatch::curl
