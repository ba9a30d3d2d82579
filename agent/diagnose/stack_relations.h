#pragma once

// What two stacks of one thread say together: the one that took a lease, and a later one.

#include "agent/snapshot/stack.h"

namespace leasewatch {

enum class Presence : uint8_t {
  inside,    // the function that took the lease is still running
  returned,  // it has returned, and one of its callers still runs; that may have been given the lease, or lost it
  left,      // none of the application's code that led to the lease still runs
};
Presence presence_of(const Stack& taken, const Stack& now);

enum class Nesting : uint8_t {
  none,
  after_helper,  // the first was taken in a call that has returned, to a function that has gone on to the second
  certain,
};
Nesting nesting_of(const Stack& taken, const Stack& waiter);

// "Orders.checkout", where the site calls that through a generated proxy. Otherwise empty.
std::string method_behind_proxy(const Stack& stack);

// The same for the proxy nearest the pool, which a framework may have called for the site.
std::string innermost_proxied_method(const Stack& stack);

// The frame that the site calls. Null if there is none.
const Frame* called_by_site(const Stack& stack);

// "Orders.checkout" for "com.shop.Orders.checkout".
std::string short_name(std::string_view function);

}  // namespace leasewatch
