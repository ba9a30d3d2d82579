#pragma once

// Whether a process's seccomp filter would let the shim make its table. The kernel does not show a filter's rules, so
// they are known only where systemd made them.

#include <cstdint>
#include <string>

namespace leasewatch {

enum class Filtered : uint8_t { no_filter, allowed, refused, killed, unknown };

struct MemfdVerdict {
  Filtered verdict = Filtered::no_filter;
  std::string unit;  // the systemd service whose settings say so
};

MemfdVerdict memfd_verdict_of(int pid);

// Reads the SystemCallFilter and SystemCallErrorNumber lines of `systemctl show`.
Filtered memfd_under_unit(const std::string& properties);

}  // namespace leasewatch
