#pragma once

#include <atomic>

namespace leasewatch::table {

// A value in shared memory. Access is relaxed unless said, and a copy is a load, so a reader can copy whole records.
template <class T>
class Cell {
  static_assert(std::atomic<T>::is_always_lock_free);

 public:
  Cell() = default;
  ~Cell() = default;
  Cell(const Cell& other) : value_(other.get()) {}
  Cell& operator=(const Cell& other) {  // NOLINT(bugprone-unhandled-self-assignment): a load and a store
    set(other.get());
    return *this;
  }

  T get() const { return value_.load(std::memory_order_relaxed); }
  T acquire() const { return value_.load(std::memory_order_acquire); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }
  void publish(T value) { value_.store(value, std::memory_order_release); }
  T exchange(T value) { return value_.exchange(value, std::memory_order_relaxed); }
  bool replace(T& expected, T value) { return value_.compare_exchange_strong(expected, value); }

  // Both return the new value.
  T add(T amount) { return static_cast<T>(value_.fetch_add(amount, std::memory_order_relaxed) + amount); }
  T subtract(T amount) { return static_cast<T>(value_.fetch_sub(amount, std::memory_order_relaxed) - amount); }

  // For a count that holds a record in place, so that earlier writes to the record come first.
  void let_go(T amount) { value_.fetch_sub(amount, std::memory_order_release); }

  // These write only on a change, so that the cache line usually stays shared.
  void raise(T value) {
    for (T seen = get(); seen < value && !replace(seen, value);) {
    }
  }
  void lower_nonzero(T value) {
    for (T seen = get(); (seen == 0 || seen > value) && !replace(seen, value);) {
    }
  }

 private:
  std::atomic<T> value_{};
};

}  // namespace leasewatch::table
