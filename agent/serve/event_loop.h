#pragma once

#include <functional>
#include <memory>

#include "shim/table/vocabulary.h"

namespace boost::asio {
class io_context;
}

namespace leasewatch {

// One thread runs everything, so nothing in the agent needs a lock.
class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // The period starts when the action ends, so a slow action cannot crowd out the rest.
  void every(Millis period, const std::function<void()>& action);
  void on_readable(int fd, const std::function<void()>& action);

  void run();
  void stop();

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

}  // namespace leasewatch
