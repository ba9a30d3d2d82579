#pragma once

#include <vector>

#include "agent/tables/found_table.h"

namespace leasewatch {

// Takes the tables that shims send under `leasewatch run`. A table that has been sent outlives its process.
class Handoff {
 public:
  Handoff();

  // The value for the shims' environment.
  std::string address() const { return name_ + ":" + token_; }
  int listener() const { return listener_.get(); }

  std::vector<FoundTable> receive();

 private:
  struct Sender {
    Fd channel;
    FoundTable table;
  };

  std::string name_;
  std::string token_;  // any local user can connect, but only the command's descendants know this
  Fd listener_;
  std::vector<Sender> senders_;
};

}  // namespace leasewatch
