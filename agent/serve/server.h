#pragma once

#include "agent/serve/event_loop.h"
#include "agent/serve/http.h"

namespace leasewatch {

struct WebOptions {
  std::string listen_address;
  std::string config_file;
  bool remote_metrics_only = false;  // all else is served over loopback alone
};

// Answers GET and HEAD for as long as the loop runs. Returns the URL that it listens on. Throws Error.
std::string serve(EventLoop& loop, const WebOptions& options, Handler handler);

}  // namespace leasewatch
