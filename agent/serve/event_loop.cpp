#include "agent/serve/event_loop.h"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

namespace leasewatch {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Action = std::function<void()>;

void repeat(const std::shared_ptr<asio::steady_timer>& timer, std::chrono::milliseconds period, const Action& action) {
  timer->expires_after(period);
  timer->async_wait([=](error_code error) {
    if (error) return;
    action();
    repeat(timer, period, action);
  });
}

void repeat(const std::shared_ptr<asio::posix::stream_descriptor>& source, const Action& action) {
  source->async_wait(asio::posix::descriptor_base::wait_read, [=](error_code error) {
    if (error) return;
    action();
    repeat(source, action);
  });
}

}  // namespace

EventLoop::EventLoop() : context_(std::make_unique<asio::io_context>(1)) {}
EventLoop::~EventLoop() = default;

void EventLoop::every(Millis period, const std::function<void()>& action) {
  repeat(std::make_shared<asio::steady_timer>(*context_), std::chrono::milliseconds(period), action);
}

void EventLoop::on_readable(int fd, const std::function<void()>& action) {
  repeat(std::make_shared<asio::posix::stream_descriptor>(*context_, fcntl(fd, F_DUPFD_CLOEXEC, 3)), action);
}

void EventLoop::run() { context_->run(); }
void EventLoop::stop() { context_->stop(); }

}  // namespace leasewatch
